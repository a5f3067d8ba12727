#include "app/common/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "app/common/text.hpp"

namespace tally::app {
namespace {

struct Descriptor {
  int number;
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

bool write_all(int file, std::initializer_list<std::string_view> parts) {
  for (std::string_view part : parts) {
    while (!part.empty()) {
      const ssize_t written = write(file, part.data(), part.size());
      if (written < 0) return false;
      part.remove_prefix(written);
    }
  }
  return true;
}

/// A new file in the target's folder, since a rename is atomic only within one file system.
struct Draft {
  std::string path;
  Descriptor file;
  explicit Draft(const Path& target) : path(target.parent_path() / ".tally-XXXXXX"), file(mkstemp(path.data())) {}
  ~Draft() {
    if (file.number >= 0) unlink(path.c_str());
  }
};

mode_t mode_for(const Path& target) {
  struct stat old{};
  if (stat(target.c_str(), &old) == 0) return old.st_mode & 0777;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

void require_written(const Path& path, bool done) {
  if (!done) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

MappedFile::MappedFile(const Path& path, const Location& named_at) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK));
  struct stat status{};
  if (file.number < 0 || fstat(file.number, &status) != 0) {
    reject(named_at, "cannot read {}: {}", path.string(), std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) reject(named_at, "cannot read {}: it is not a regular file", path.string());
  if (status.st_size == 0) return;
  const void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map " + path.string());
  bytes_ = {static_cast<const char*>(start), static_cast<std::size_t>(status.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void MappedFile::forget() const {
  if (!bytes_.empty()) madvise(const_cast<char*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
}

Location Content::at(std::string_view part) const {
  Size line = 1;
  for (const char* c = bytes.data(); c < part.data(); ++c) {
    line += *c == '\r' || (*c == '\n' && (c == bytes.data() || c[-1] != '\r'));
  }
  return {name, line};
}

std::string_view Content::text() const {
  if (bytes.substr(0, 256).find('\0') != std::string_view::npos) {
    reject({name, 1}, "this is UTF-16 or binary data; save it as UTF-8 text");
  }
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return bytes.substr(bytes.starts_with(mark) ? mark.size() : 0);
}

std::string extension_of(const Path& path) { return lowercase(path.extension().string()); }

std::string format_of(const Path& path) { return extension_of(extension_of(path) == ".gz" ? path.stem() : path); }

Path resolved(const Path& path) {
  std::error_code error;
  const Path absolute = std::filesystem::absolute(path, error);
  const Path canonical = std::filesystem::weakly_canonical(absolute, error);
  return error ? absolute : canonical;
}

bool is_stream(const Path& path) {
  std::error_code error;
  return std::filesystem::is_other(path, error);
}

void check_writable(const Path& path, const Location& named_at) {
  const auto refuse = [&](int cause) { reject(named_at, "cannot write {}: {}", path.string(), std::strerror(cause)); };
  std::error_code error;
  if (!path.has_filename() || std::filesystem::is_directory(path, error)) refuse(EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) refuse(errno);
  if (is_stream(path)) return;
  if (const Draft draft(resolved(path)); draft.file.number < 0) refuse(errno);
}

void replace_file(const Path& path, std::initializer_list<std::string_view> parts) {
  const auto require = [&](bool done) { require_written(path, done); };
  if (is_stream(path)) {
    const Descriptor stream(open(path.c_str(), O_WRONLY));
    return require(stream.number >= 0 && write_all(stream.number, parts));
  }
  const Path target = resolved(path);
  const Draft draft(target);
  const int file = draft.file.number;
  require(file >= 0);
  fchmod(file, mode_for(target));  // some file systems have no modes
  require(write_all(file, parts) && fsync(file) == 0 && rename(draft.path.c_str(), target.c_str()) == 0);
}

SharedDraft::SharedDraft(Path path) : path_(std::move(path)) {
  errno = ESPIPE;  // parts cannot be placed in a pipe or a device
  require_written(path_, !is_stream(path_));
  Draft draft(resolved(path_));
  require_written(path_, draft.file.number >= 0);
  draft_ = std::exchange(draft.path, "");
}

SharedDraft::~SharedDraft() { unlink(draft_.c_str()); }

void SharedDraft::write(const Path& path, const std::string& name, Size offset, std::string_view bytes) {
  const Descriptor file(open((resolved(path).parent_path() / name).c_str(), O_WRONLY));
  if (file.number < 0 && errno == ENOENT) {
    throw std::runtime_error("cannot write " + path.string() + ": its folder is not one that all ranks share");
  }
  require_written(path, file.number >= 0 && lseek(file.number, offset, SEEK_SET) == offset &&
                            write_all(file.number, {bytes}) && fsync(file.number) == 0);
}

void SharedDraft::finish() const {
  const Path target = resolved(path_);
  chmod(draft_.c_str(), mode_for(target));
  require_written(path_, rename(draft_.c_str(), target.c_str()) == 0);
}

}  // namespace tally::app
