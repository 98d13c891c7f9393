#include "compiler/gpu/images/Frontend.h"

#include "compiler/Config.h"

#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Options/OptionUtils.h"
#include "clang/Parse/ParseAST.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace parloop {

// The steps are those of a FrontendAction, which is of no use here: it would run every loaded
// plugin, this one included, and its back end parses LLVM's global command line again.
Expected<std::unique_ptr<Module>> compileOpenCL(StringRef Source, ArrayRef<const char *> Flags,
                                                LLVMContext &Context) {
  std::string Resources = clang::GetResourcesPath(config::Clang);
  SmallVector<const char *> Arguments = {"-xcl",
                                         "-cl-std=CL1.2",
                                         "-finclude-default-header",
                                         "-fdeclare-opencl-builtins",
                                         "-nostdsysteminc",
                                         "-resource-dir",
                                         Resources.c_str(),
                                         "-w"};
  append_range(Arguments, Flags);

  std::string Log;
  raw_string_ostream LogStream(Log);
  auto Failure = [&] { return createStringError(StringRef(Log).rtrim()); };
  clang::DiagnosticOptions PrinterOptions;
  PrinterOptions.ShowPresumedLoc = true;
  clang::TextDiagnosticPrinter Printer(LogStream, PrinterOptions);

  auto Invocation = std::make_shared<clang::CompilerInvocation>();
  clang::DiagnosticsEngine FlagDiagnostics(clang::DiagnosticIDs::create(), PrinterOptions, &Printer,
                                           /*ShouldOwnClient=*/false);
  if (!clang::CompilerInvocation::CreateFromArgs(*Invocation, Arguments, FlagDiagnostics))
    return Failure();

  clang::CompilerInstance Clang(std::move(Invocation));
  Clang.createVirtualFileSystem();
  Clang.createDiagnostics(&Printer, /*ShouldOwnClient=*/false);
  if (!Clang.createTarget())
    return Failure();
  Clang.createFileManager();
  Clang.createSourceManager();
  clang::SourceManager &Sources = Clang.getSourceManager();
  Sources.setMainFileID(Sources.createFileID(MemoryBuffer::getMemBufferCopy(Source, "kernel.cl")));
  Clang.createPreprocessor(clang::TU_Complete);
  clang::Preprocessor &PP = Clang.getPreprocessor();
  PP.getBuiltinInfo().initializeBuiltins(PP.getIdentifierTable(), PP.getLangOpts());
  Clang.createASTContext();

  std::unique_ptr<clang::CodeGenerator> Generator = CreateLLVMCodeGen(Clang, "kernel.cl", Context);
  Generator->Initialize(Clang.getASTContext());
  Printer.BeginSourceFile(Clang.getLangOpts(), &PP);
  clang::ParseAST(PP, Generator.get(), Clang.getASTContext());
  Printer.EndSourceFile();
  if (Clang.getDiagnostics().hasErrorOccurred())
    return Failure();
  return std::unique_ptr<Module>(Generator->ReleaseModule());
}

} // namespace parloop
