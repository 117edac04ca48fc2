// Reading bytes, and writing files so that nothing is lost.

#ifndef GRAMIAN_FRONT_FILES_H
#define GRAMIAN_FRONT_FILES_H

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/context.h"

struct archive;

namespace gramian {

/// The bytes of a file, a pipe or a buffer, decompressed if they are gzip, bzip2 or xz.
/// Failures, a truncated archive among them, throw FileError.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  static InputFile standard_input();

  /// The bytes are not copied and must outlive the result.
  static InputFile from_memory(std::string_view bytes, std::string name);

  /// What messages call this input.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// How many bytes to expect in all, or 0 where that is unknown.
  [[nodiscard]] std::size_t size_hint() const { return size_hint_; }

  /// Fills `out` and returns its size; returns less only at the end of the input.
  std::size_t read(std::span<char> out);

 private:
  struct Close {
    int descriptor;  ///< The file that `reader` reads, if it is ours to close; otherwise -1.
    void operator()(archive* reader) const;
  };

  InputFile();
  void start(int open_status, std::size_t stored_size);
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<archive, Close> reader_;
  std::size_t size_hint_ = 0;
  bool ended_ = false;
};

namespace os {
class DeferredTermination;
}

/// An output file that is replaced whole or not at all. Failures throw FileError.
///
/// The text goes to a temporary file beside the target, which commit() syncs and renames, and which
/// is otherwise discarded. That file has no name until commit(), where the file system allows it,
/// so nothing is left however the process ends. While it has a name, fatal signals are deferred.
///
/// Symbolic links are followed and permissions kept. What cannot be replaced (a device, a FIFO,
/// /dev/stdout) is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Throws now what the constructor would throw later, and creates nothing. Returns the file that
  /// would be written, which differs from `path` if that is a symbolic link.
  static std::filesystem::path check_writable(const std::filesystem::path& path);

  /// Unbuffered, so best called with large pieces.
  void write(std::string_view text);
  /// Does all of commit() but the renaming. To replace several files together, prepare them all
  /// before the first is committed.
  void prepare();
  void commit();

 private:
  /// Calls `create` with a new name beside the target.
  template <class Create>
  void name_temporary(Create create);
  void give_up_if_interrupted() const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::unique_ptr<os::DeferredTermination> deferral_;
  int descriptor_ = -1;
};

/// Writes all of `text` to standard output, unbuffered, or throws FileError.
void write_standard_output(std::string_view text);

/// Whether `path` is the file or the pipe that the standard output goes to.
bool names_standard_output(const std::filesystem::path& path);

/// A file that a program uses, and what messages call it, such as "data" or "model".
struct FileInUse {
  std::filesystem::path path;
  std::string_view role;
};

/// For a program to call before it starts work. Throws FileError unless every output can be
/// written, and is neither an input nor another output under any name. The standard output and the
/// standard error must not be redirected to an input either. If the standard error is, it is
/// disconnected, since the message would damage that input.
void check_outputs(const std::vector<FileInUse>& inputs,
                   const std::vector<std::filesystem::path>& outputs);

/// Takes the pieces of a text in order, from any thread but never from two at once.
using TextSink = std::function<void(std::string_view)>;

/// Formats rows in parallel, a bounded batch at a time, and gives them to `sink` in order.
/// `numbers` is about how many numbers the rows hold in all.
void write_rows(std::size_t rows, std::size_t numbers,
                const std::function<void(std::size_t row, std::string& text)>& append_row,
                const TextSink& sink, const Context& context = {});

}  // namespace gramian

#endif
