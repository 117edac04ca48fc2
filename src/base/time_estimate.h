#ifndef GRAMIAN_BASE_TIME_ESTIMATE_H
#define GRAMIAN_BASE_TIME_ESTIMATE_H

namespace gramian {

class TimeEstimate {};

}  // namespace gramian

#endif
