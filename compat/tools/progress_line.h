#ifndef GRAMIAN_COMPAT_TOOLS_PROGRESS_LINE_H
#define GRAMIAN_COMPAT_TOOLS_PROGRESS_LINE_H

#include "gramian/context.h"

namespace gramian::tools {

/// One line on the standard error, if that is a terminal: drawn once a second has passed, redrawn
/// in place, and erased by the destructor.
class ProgressLine {
 public:
  ProgressLine() = default;
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  /// `context`, reporting to this line, which must outlive its use.
  Context watch(Context context);

 private:
  void draw(const Progress& progress);

  bool drawn_ = false;
  bool has_suggested_ = false;
};

}  // namespace gramian::tools

#endif
