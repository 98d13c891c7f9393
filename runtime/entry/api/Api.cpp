#include "runtime/entry/api/Api.h"
#include "parloop/parloop.h"

#include <cstring>
#include <pthread.h>

using namespace parloop::runtime;

/// Unlike a thread_local string, this still works in the destructors of static objects.
static const pthread_key_t ErrorKey = [] {
  pthread_key_t Key = {};
  pthread_key_create(&Key, std::free);
  return Key;
}();

static void setLastError(const char *Message) {
  std::free(pthread_getspecific(ErrorKey));
  pthread_setspecific(ErrorKey, strdup(Message));
}

const char *parloop_last_error() {
  const void *Message = pthread_getspecific(ErrorKey);
  return Message ? static_cast<const char *>(Message) : "";
}

int parloop::runtime::orFault(abi::Fault Otherwise,
                              const std::function<void(Runtime &, Residency &)> &Work) noexcept {
  std::optional<ApiError> Failed = {{Otherwise, "parloop was called from within a launch"}};
  withRuntime([&](Runtime &Instance, Residency &Data) {
    try {
      Work(Instance, Data);
      Failed.reset();
    } catch (const ApiError &Error) {
      Failed = Error;
    } catch (const DeviceError &Error) {
      Failed = {Otherwise, Error.Reason};
    }
  });
  if (!Failed)
    return abi::NoFault;
  setLastError(Failed->Message.c_str());
  return Failed->Kind;
}

void parloop::runtime::checkDrivers(const Runtime &Instance) {
  if (Instance.Devices.isInherited())
    throw ApiError{abi::DeviceFault, concat("no device can be used: ", ForkedReason)};
}
