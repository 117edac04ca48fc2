#ifndef GRAMIAN_ERROR_H
#define GRAMIAN_ERROR_H

#include <stdexcept>

namespace gramian {

/// The base of every exception that gramian throws. what() is written for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The data, the options or the content of a file cannot give a right answer.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A file could not be opened, read or written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// The device that Context::device names is absent, or has failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The work was abandoned because Context::stop asked for it.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace gramian

#endif
