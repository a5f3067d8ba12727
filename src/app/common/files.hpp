// Reading whole files, and replacing them so that a failure leaves the old one.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include "app/common/errors.hpp"

namespace tally::app {

using Path = std::filesystem::path;

/// A file's bytes, mapped so that only what is looked at costs memory.
class MappedFile {
 public:
  /// `named_at` is where the user asked for the file.
  MappedFile(const Path& path, const Location& named_at);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// Gives back the memory of what was looked at. The bytes stay valid.
  void forget() const;

 private:
  std::string_view bytes_;
};

/// A file's content, with the name that messages give it.
struct Content {
  std::string name;
  std::string_view bytes;

  /// The line on which `part`, a view into the bytes, begins.
  [[nodiscard]] Location at(std::string_view part) const;
  /// The bytes as UTF-8 text, without a byte-order mark.
  [[nodiscard]] std::string_view text() const;
};

/// Such as ".npy", in lower case.
std::string extension_of(const Path& path);
/// The extension of what the file holds: ".csv" for both a.csv and a.csv.gz.
std::string format_of(const Path& path);
/// Absolute and with links followed, so that two names of one file are equal.
Path resolved(const Path& path);
/// A pipe or a device: it is written to, never replaced.
bool is_stream(const Path& path);

/// Throws BadInput where replace_file would fail for want of a folder or a permission.
void check_writable(const Path& path, const Location& named_at);
/// Writes the parts to a new file, then moves it onto `path`. Throws std::system_error.
void replace_file(const Path& path, std::initializer_list<std::string_view> parts);

/// replace_file for several processes: one makes this new file, all write their parts, and the first finishes it.
class SharedDraft {
 public:
  explicit SharedDraft(Path path);
  SharedDraft(const SharedDraft&) = delete;
  SharedDraft& operator=(const SharedDraft&) = delete;
  ~SharedDraft();

  /// Within the folder of the path.
  [[nodiscard]] std::string name() const { return draft_.filename(); }
  static void write(const Path& path, const std::string& name, Size offset, std::string_view bytes);
  void finish() const;

 private:
  Path path_, draft_;
};

}  // namespace tally::app
