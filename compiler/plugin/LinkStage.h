// The plugin's side of compiler/link/Unit.h.
#ifndef PARLOOP_COMPILER_PLUGIN_LINKSTAGE_H
#define PARLOOP_COMPILER_PLUGIN_LINKSTAGE_H

#include "compiler/frontend/Digest.h"
#include "compiler/frontend/OtherFiles.h"

namespace parloop {

/// Whether \p Clang makes an object that the link could make again, with no other file to match.
bool canRecord(clang::CompilerInstance &Clang);

/// Has the object say how it was compiled, and which of its loops wait for other files.
void recordUnit(SourceFile &File, const Digest &Read, std::vector<link::WaitingLoop> Loops);

/// At the link: defines the exports. Returns false if the sources are not those of the object.
bool startJob(SourceFile &File, const Digest &Read, const link::Job &Job);
/// Tells the link what this file needs of others.
llvm::Error finishJob(OtherFiles &Others);

} // namespace parloop

#endif
