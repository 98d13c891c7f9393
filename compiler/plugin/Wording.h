// Everything that the plugin says about a loop, in the user's terms.
#ifndef PARLOOP_COMPILER_PLUGIN_WORDING_H
#define PARLOOP_COMPILER_PLUGIN_WORDING_H

#include "compiler/plugin/Pipeline.h"

namespace parloop {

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

} // namespace parloop

#endif
