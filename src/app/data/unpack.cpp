#include "app/data/unpack.hpp"

#include <zip.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "app/common/limits.hpp"
#include "app/common/text.hpp"
#include "app/data/stored.hpp"

namespace tally::app {
namespace {

Size most_unpacked(Size packed) { return limits::unpacked_bytes + limits::unpacked_ratio * packed; }

[[noreturn]] void refuse_growth(const Content& content) {
  reject({content.name}, "it unpacks to more than {} plus {} times its size; if that is meant, give it uncompressed",
         byte_text(limits::unpacked_bytes), limits::unpacked_ratio);
}

}  // namespace

Unpacked unpack_gzip(const Content& content, Size memory) {
  if (!content.bytes.starts_with("\x1f\x8b"))
    reject({content.name}, "this is not gzip data, though its name ends in .gz");
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();  // 16 selects the gzip format
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);

  // The buffer has its largest size from the start, which costs nothing until its pages are written.
  constexpr Size step = 1 << 20;
  const Size packed = std::ssize(content.bytes);
  auto buffer = std::make_unique_for_overwrite<char[]>(std::min(most_unpacked(packed), memory) + step);
  Size in = 0, out = 0;
  for (int status = Z_OK; status != Z_STREAM_END || content.bytes.find_first_not_of('\0', in) != std::string::npos;) {
    if (status == Z_STREAM_END) inflateReset(&stream);  // another member follows, as after `cat a.gz b.gz`
    const Size offered = std::min(packed - in, step);
    stream.next_in = reinterpret_cast<const Bytef*>(content.bytes.data() + in);
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(buffer.get() + out);
    stream.avail_out = step;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      reject({content.name}, "the gzip data is damaged: {}", stream.msg ? stream.msg : "it ends too soon");
    in += offered - stream.avail_in;
    out += step - stream.avail_out;
    if (out > most_unpacked(in)) refuse_growth(content);
    require_memory(content.name, out, memory);
  }
  const std::string_view bytes(buffer.get(), out);
  return {std::move(buffer), bytes};
}

Unpacked unpack_npz(const Content& content, const std::string& array, Size memory) {
  const Location where{content.name};
  zip_source_t* source = zip_source_buffer_create(content.bytes.data(), content.bytes.size(), 0, nullptr);
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open_from_source(source, ZIP_RDONLY, nullptr),
                                                         zip_discard);
  if (!archive) {
    zip_source_free(source);
    reject(where, "this is not a .npz file, or it is cut short");
  }

  Names names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const char* stored = zip_get_name(archive.get(), i, 0);
    const std::string_view name = stored ? stored : "";
    names.push_back(name.substr(0, name.size() - (name.ends_with(".npy") ? 4 : 0)));
  }
  if (names.empty()) reject(where, "it holds no array");
  if (array.empty() && names.size() > 1)
    reject(where, "it holds {} arrays, so say 'array: NAME'; {}", names.size(), suggestion("", names));
  const std::size_t entry = array.empty() ? 0 : std::find(names.begin(), names.end(), array) - names.begin();
  if (entry == names.size()) reject(where, "no array is named {}; {}", quote(array), suggestion(array, names));

  zip_stat_t sizes;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive.get(), entry, 0), zip_fclose);
  if (!file || zip_stat_index(archive.get(), entry, 0, &sizes) != 0)
    reject(where, "cannot unpack {}: {}", quote(names[entry]), zip_strerror(archive.get()));
  if (std::cmp_greater(sizes.size, most_unpacked(std::min<zip_uint64_t>(sizes.comp_size, content.bytes.size()))))
    refuse_growth(content);
  const auto size = static_cast<Size>(sizes.size);
  require_memory(content.name, size, memory);
  auto buffer = std::make_unique_for_overwrite<char[]>(size + 1);
  // libzip checks the CRC at the read that finds the end.
  if (zip_fread(file.get(), buffer.get(), size) != size || zip_fread(file.get(), buffer.get() + size, 1) != 0)
    reject(where, "the array {} is damaged", quote(names[entry]));
  const std::string_view bytes(buffer.get(), size);
  return {std::move(buffer), bytes, std::string(names[entry])};
}

}  // namespace tally::app
