#ifndef PARLOOP_ERROR_HPP
#define PARLOOP_ERROR_HPP

#include <stdexcept>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): the standard library's conventions.
namespace parloop {

class error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// There is no suitable device, or it has failed or is full.
class device_error : public error {
public:
  using error::error;
};

/// A hand-written kernel does not build. what() ends with the log.
class build_error : public error {
public:
  using error::error;

  /// All that the driver's compiler has said.
  std::string log() const {
    std::string text = what();
    return text.erase(0, text.find('\n')).erase(0, 1);
  }
};

/// The arguments or the range do not fit a hand-written kernel, or the device cannot run it.
class launch_error : public error {
public:
  using error::error;
};

} // namespace parloop
// NOLINTEND(readability-identifier-naming)

#endif
