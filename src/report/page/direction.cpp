#include "report/page/direction.h"

#include "report/markup.h"
#include "report/page/html.h"

namespace gramian::report {

Direction::Direction(const Findings& findings) {
  if (findings.model.task == TableTask::regression) {
    up = "up";
    down = "down";
    unit = findings.target_name();
  } else if (findings.has_two_classes()) {
    up = "towards " + findings.class_name(findings.sought);
    down = "towards " + findings.class_name(1 - findings.sought);
    unit = findings.model.task == TableTask::anomaly ? "anomaly score" : "log odds";
    sign = findings.sought == 1 ? 1 : -1;
  } else {
    unit = "class score";
  }
}

std::string Direction::keys() const {
  return html::keys({{html::down_colour, "pushes " + down}, {html::up_colour, "pushes " + up}});
}

}  // namespace gramian::report
