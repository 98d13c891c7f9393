// Everything that the plugin says about a loop, in the user's terms.
#ifndef PARLOOP_COMPILER_PLUGIN_WORDING_H
#define PARLOOP_COMPILER_PLUGIN_WORDING_H

#include "compiler/plugin/Pipeline.h"

namespace parloop {

namespace host {
struct HostBody;
} // namespace host

struct Message {
  struct Note {
    Site Where; ///< If empty, the attribute.
    std::string Text;
  };

  std::string Text;
  std::vector<Note> Notes;
};

Message wordRefusal(const LoopIR &IR, const Refusal &Why, Quoter Quote);
Message wordExplanation(const LoopIR &IR, const CompiledLoop &Compiled);

// For a loop of which the devices have said \p Refused.
std::string causeIn(const Message &Refused);
Message wordHostLoop(const host::HostBody &Body, bool IsPromised, const Message &Refused);
Message wordHostRefusal(const LoopIR &IR, const host::HostBody &Body, Quoter Quote);
/// Adds to the hint that only the promise is missing.
void offerPromise(Message &Refused, const host::HostBody &Body);

} // namespace parloop

#endif
