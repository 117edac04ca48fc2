#include <archive.h>
#include <fmt/format.h>

#include <cerrno>
#include <new>
#include <system_error>
#include <utility>

#include "gramian/error.h"
#include "gramian/front/files.h"
#include "os/files.h"

namespace gramian {
namespace {

// Small enough to stay in the cache between the system's copy and libarchive's.
constexpr std::size_t read_size = std::size_t{64} << 10;

int open_input(const std::filesystem::path& path) {
  try {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) os::fail(EISDIR);
    return os::open_to_read(path);
  } catch (const os::Failure& cause) {
    throw FileError(fmt::format("cannot open {}: {}", path.string(), cause.what()));
  }
}

}  // namespace

void InputFile::Close::operator()(archive* reader) const {
  archive_read_free(reader);
  if (descriptor >= 0) os::abandon_file(descriptor);
}

InputFile::InputFile() : reader_(archive_read_new(), Close{-1}) {
  if (!reader_) throw std::bad_alloc();
  archive_read_support_filter_gzip(reader_.get());
  archive_read_support_filter_bzip2(reader_.get());
  archive_read_support_filter_xz(reader_.get());
  archive_read_support_format_raw(reader_.get());
  archive_read_support_format_empty(reader_.get());
}

InputFile::InputFile(const std::filesystem::path& path) : InputFile() {
  name_ = path.string();
  // Opened here because libarchive's messages leave out the cause.
  const int descriptor = reader_.get_deleter().descriptor = open_input(path);
  std::error_code no_size;
  const std::size_t size = std::filesystem::file_size(path, no_size);
  start(archive_read_open_fd(reader_.get(), descriptor, read_size), no_size ? 0 : size);
}

InputFile InputFile::standard_input() {
  InputFile input;
  input.name_ = "standard input";
  input.start(archive_read_open_fd(input.reader_.get(), os::standard_input, read_size), 0);
  return input;
}

InputFile InputFile::from_memory(std::string_view bytes, std::string name) {
  InputFile input;
  input.name_ = std::move(name);
  input.start(archive_read_open_memory(input.reader_.get(), bytes.data(), bytes.size()),
              bytes.size());
  return input;
}

void InputFile::start(int open_status, std::size_t stored_size) {
  if (open_status != ARCHIVE_OK) fail();
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(reader_.get(), &entry);
  if (status < ARCHIVE_WARN) fail();
  ended_ = status == ARCHIVE_EOF;
  if (archive_filter_code(reader_.get(), 0) == ARCHIVE_FILTER_NONE) size_hint_ = stored_size;
}

std::size_t InputFile::read(std::span<char> out) {
  std::size_t filled = 0;
  while (filled < out.size() && !ended_) {
    const la_ssize_t count = archive_read_data(reader_.get(), &out[filled], out.size() - filled);
    if (count < 0) fail();
    ended_ = count == 0;
    filled += static_cast<std::size_t>(count);
  }
  return filled;
}

void InputFile::fail() const {
  const char* cause = archive_error_string(reader_.get());
  throw FileError(fmt::format("cannot read {}, which is incomplete or damaged: {}", name_,
                              cause != nullptr ? cause : "decompression failed"));
}

}  // namespace gramian
