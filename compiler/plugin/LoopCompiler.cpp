#include "compiler/plugin/LoopCompiler.h"

#include "compiler/cpu/Backend.h"
#include "compiler/frontend/HiddenSymbols.h"
#include "compiler/frontend/LaunchStub.h"
#include "compiler/frontend/OpenMPLoop.h"
#include "compiler/frontend/UnusedFunctions.h"
#include "compiler/frontend/host/Outline.h"
#include "compiler/frontend/host/Rival.h"
#include "compiler/frontend/lower/Lower.h"
#include "compiler/plan/PlanPrinter.h"
#include "compiler/plugin/Diagnostics.h"
#include "compiler/plugin/LinkStage.h"
#include "compiler/plugin/PendingCode.h"
#include "compiler/plugin/Wording.h"
#include "compiler/transforms/Pipeline.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringSet.h"

using namespace clang;

namespace parloop {

/// A longer access is called by the name of its array.
static constexpr size_t MaxQuotation = 80;
static constexpr const char *FlatHeading = " with flat rows";

/// Whether a loop that the devices have refused is worth a second look. With the promise, the host
/// also counts through containers that have no random access.
static bool hostMayRun(Reason Why, bool IsPromised) {
  using enum Reason;
  if (Why == NotCounted || Why == ChangingBound || Why == SharedElement)
    return IsPromised;
  return !llvm::is_contained({AlwaysExits, LeavesEarly, IrregularStep, CarriedVariable,
                              CarriedElement, StrictOrder, KernelDoesNotBuild},
                             Why);
}

/// Whether the loop is refused for something that it does, and not for what it is.
static bool isNearMiss(Reason Why) {
  using enum Reason;
  return llvm::is_contained({Allocation, Deallocation, OpaqueCall, IndirectCall, VolatileOrAtomic,
                             UnsupportedType, UnsupportedConstruct, AddressEscapes, ChangingBound,
                             SharedElement},
                            Why);
}

/// Whether another file might take away the cause. Only such a call has a Second, its declaration.
static bool isForWantOfBody(const Refusal &Why) {
  return Why.Why == Reason::IndirectCall ||
         (Why.Second && (Why.Why == Reason::OpaqueCall || Why.Why == Reason::InputOutput));
}

static std::string encoded(abi::HostLoop &Description) {
  abi::Encoder Encode;
  Encode(Description);
  return Encode.bytes();
}

namespace {

class LoopCompiler {
public:
  LoopCompiler(const Options &Opts, OtherFiles &Others)
      : Say(Others.Own, Opts), Clang(Others.Own.Clang), Opts(Opts),
        Sources(Clang.getSourceManager()), Others(Others), MayWait(!Others.Job && canRecord(Clang)),
        Pending(Opts) {
    Say.IsMuted = Others.Job;
  }

  /// Before the link, a loop that calls other files is noted as Waiting. At the link, only those
  /// follow such calls, and all that could be said of the others has been said.
  std::optional<Launch> compileInTurn(uint32_t Index, const MarkedLoop &Marked, bool IsCovered) {
    const link::WaitingLoop *Waited = Others.waitingLoop(Index);
    auto Attempt = [&](bool Follows) {
      Others.startLoop(Follows);
      Choices.erase(Marked.Loop);
      Say.IsMuted = Others.Job && !Follows;
      IsOptional = Follows && Waited->Warning.empty();
      Deferred.reset();
      return compile(Marked, IsCovered);
    };
    std::optional<Launch> L = Attempt(Waited);
    if (!L && IsOptional)
      L = Attempt(false);
    if (Deferred && !IsCovered && !Others.Wanted.empty())
      Waiting.push_back({Index, {Others.Wanted.begin(), Others.Wanted.end()}, *Deferred});
    return L;
  }

  /// A loop that \p IsCovered is part of the kernel of another, so its own refusal is no news.
  std::optional<Launch> compile(const MarkedLoop &Marked, bool IsCovered, bool IsSearch = false) {
    PresumedLoc Place = Sources.getPresumedLoc(Sources.getFileLoc(Marked.Where));
    SmallString<128> File(Place.getFilename());
    Clang.getLangOpts().remapPathPrefix(File);
    // A line break in the name would end the comment that it is printed in.
    std::string Heading = (File + ":" + Twine(Place.getLine())).str();
    std::ranges::replace_if(Heading, [](char C) { return C == '\n' || C == '\r'; }, ' ');

    const IdentifierInfo *Function = Marked.Function->getIdentifier();
    LoopOptions Own = optionsFor(Marked);
    Own.IsSearch = IsSearch;
    LoopIR IR(((Function ? Function->getName() : "loop") + "_" + Twine(Place.getLine())).str(),
              Own);
    PassRunner Runner(IR, Heading, Opts.PrintAfter, output());
    auto Quote = [this](Site Where) { return quote(Where); };

    std::unique_ptr<LocalVariables> &Variables = Locals[Marked.Function];
    if (!Variables)
      Variables = std::make_unique<LocalVariables>(Marked.Function);
    TargetChoice &Targets = Choices.try_emplace(Marked.Loop, Visible, Others).first->second;
    std::vector<const clang::Expr *> Captured;
    CompiledLoop Compiled;
    Outcome Refused =
        Runner.finishLoop(LoweringPass, lowerLoop(IR, Marked, *Variables, Targets, Captured));
    Own.StrictAliasing &= !Others.RelaxesAliasing;
    Own.Promised &= !Marked.OpenMP || !Marked.OpenMP->SharesUpdates;
    if (!Refused)
      Refused = isSuggestion(Marked) ? parallelize(IR, Runner)
                                     : compileLoop(IR, Opts, Runner, Quote, Compiled);
    if (!Refused && Marked.OpenMP)
      Refused = Marked.OpenMP->checkReductions(IR, Captured);
    if (Refused && Refused->Why == Reason::LeavesEarly && !IsSearch && !Marked.OpenMP)
      return compile(Marked, IsCovered, /*IsSearch=*/true);
    if (Refused && Targets.learnFrom(*Refused))
      return compile(Marked, IsCovered, IsSearch);
    if (Refused && IsOptional && !Marked.IsFound)
      return std::nullopt;
    if (MayWait && !isSuggestion(Marked) &&
        (Refused ? isForWantOfBody(*Refused) : !Compiled.Plan.Exits.empty()))
      Deferred = "";
    if (Marked.IsFound && (Refused || isSuggestion(Marked)))
      return passOver(Marked, IR, Refused, IsCovered);
    abi::HostLoop OnHost;
    OnHost.File = File.str();
    OnHost.Line = Place.getLine();
    OnHost.RequireParallel = Opts.RequireParallel && !IsCovered;
    OnHost.Quiet = Say.isSilenced(Marked) || IsCovered;
    if (Refused)
      return compileForHost(Marked, IR, *Refused, IsCovered, OnHost);

    Compiled.Plan.File = File.str();
    Compiled.Plan.FastMath = Clang.getLangOpts().UnsafeFPMath;
    Compiled.Plan.Line = Place.getLine();
    Compiled.Plan.OriginalIsParallel = Marked.OpenMP != nullptr;
    // The loop around it has already said that it runs sequentially.
    Compiled.Plan.Quiet = OnHost.Quiet || Marked.IsFound;
    Compiled.Plan.RequireParallel &= !IsCovered && !Marked.IsFound;
    std::optional<host::HostBody> Body;
    if (canOutline() && !Marked.IsFound)
      Body = host::findRival(Marked, *Variables, IR, Compiled.Plan, Captured, OnHost);
    Compiled.Plan.HasHostRoutine = Body.has_value();
    std::optional<CompiledFlatForm> Flat = compileFlat(Marked, IR, Compiled, Heading);
    if (Say.wantsAccepted() && !IsCovered) {
      Message Explanation = wordExplanation(IR, Compiled);
      if (Flat)
        Explanation.Notes.push_back({{}, wordFlatForm(Flat->Form, Flat->Gpu)});
      Say.accept(Marked, Explanation);
    }
    if (!IsCovered)
      print(Heading, Compiled.Plan, Compiled.Gpu);
    Launch Made = describeLaunch(IR, Captured, Compiled.Plan, std::move(Compiled.Native));
    if (Flat) {
      if (!IsCovered)
        print(Heading + FlatHeading, Flat->Form.Plan, Flat->Gpu);
      Made.Native.push_back(std::move(Flat->Native));
    }
    if (Compiled.Plan.HasHostRoutine)
      Made.OnHost = host::outline(Clang, Marked, *Variables, *Body, OnHost);
    Made.Assumed.assign(Others.Overridable.begin(), Others.Overridable.end());
    OnHost.Cause =
        "a function that it calls in another file is overridden from outside its library";
    Made.Overridden = encoded(OnHost);
    Pending.start(Marked.Loop, Made, std::move(Compiled), std::move(Flat));
    return Made;
  }

  /// Waits for the code of \p L. Refuses the loop after all, if a back end has failed.
  bool finish(const MarkedLoop &Marked, Launch &L) {
    llvm::Error Fault = Pending.finish(Marked.Loop, L);
    if (!Fault || Marked.IsFound)
      return !errorToBool(std::move(Fault));
    Say.refuse(Marked,
               wordRefusal(LoopIR("", {}), {Reason::KernelDoesNotBuild, toString(std::move(Fault))},
                           [this](Site Where) { return quote(Where); }));
    return false;
  }

  Diagnostics Say;
  std::vector<link::WaitingLoop> Waiting;
  /// By loop: what the runtime is to say if the link is not ours.
  llvm::DenseMap<const clang::Stmt *, std::string> Untold;

  /// Whether the loop is only to be listed.
  bool isSuggestion(const MarkedLoop &Marked) const {
    return Marked.IsFound && !Marked.OpenMP && !Opts.MarksAll;
  }
  /// Those that have been listed, and those inside them.
  llvm::DenseSet<const clang::Stmt *> Suggested;

private:
  /// For a loop with no attribute that is to stay as it is.
  std::nullopt_t passOver(const MarkedLoop &Marked, const LoopIR &IR, const Outcome &Refused,
                          bool IsCovered) {
    if (!Refused) {
      Suggested.insert(Marked.Loop);
      Say.remark(Marked.Where, {"loop could run in parallel; put [[parallel]] before it", {}});
      return std::nullopt;
    }
    bool IsNearMiss = Opts.Suggests && !Marked.OpenMP && isNearMiss(Refused->Why);
    if (IsCovered || !(Marked.OpenMP || IsNearMiss || Say.wantsMissed()))
      return std::nullopt;
    Message M = wordRefusal(IR, *Refused, [this](Site Where) { return quote(Where); });
    if (IsNearMiss)
      M.Text = "loop might run in parallel, but " + causeIn(M);
    else if (Marked.OpenMP && Deferred && !Others.Wanted.empty())
      M = {"loop stays an OpenMP loop unless the link finds a body: " + causeIn(M), {}};
    else if (Marked.OpenMP)
      M = {"loop stays an OpenMP loop: " + causeIn(M), {}};
    Say.passOver(Marked, M, Marked.OpenMP || IsNearMiss);
    return std::nullopt;
  }

  void leaveToLink(const MarkedLoop &Marked, const Message &Refused, abi::HostLoop Description) {
    Deferred =
        Description.File + ":" + std::to_string(Description.Line) + ": warning: " + Refused.Text;
    Description.Cause = causeIn(Refused) +
                        ", since the link has not read the other files; link with "
                        "parloop's drivers or flags, and keep the sources until then";
    if (Opts.Explain)
      Say.remark(Marked.Where, {"loop is left to the link, since " + causeIn(Refused), {}});
    Untold[Marked.Loop] = encoded(Description);
  }

  /// A pass cannot be undone, so the flat form starts from the source again.
  std::optional<CompiledFlatForm> compileFlat(const MarkedLoop &Marked, const LoopIR &Own,
                                              const CompiledLoop &Compiled,
                                              const std::string &Heading) {
    if (!mayHaveFlatForm(Compiled.Plan))
      return std::nullopt;
    LoopIR IR(Own.Name + "_flat", Own.Options);
    PassRunner Runner(IR, Heading + FlatHeading, Opts.PrintAfter, output());
    std::vector<const clang::Expr *> Captured;
    if (Runner.finishLoop(LoweringPass, lowerLoop(IR, Marked, *Locals[Marked.Function],
                                                  Choices.find(Marked.Loop)->second, Captured)))
      return std::nullopt;
    std::optional<CompiledFlatForm> Flat =
        compileFlatForm(IR, Compiled, Opts, Runner, [this](Site Where) { return quote(Where); });
    if (Flat) {
      Flat->Form.Plan.File = Compiled.Plan.File;
      Flat->Form.Plan.Line = Compiled.Plan.Line;
      Flat->Form.Plan.FastMath = Compiled.Plan.FastMath;
    }
    return Flat;
  }

  /// A module's interface keeps its stubs for other files, which would lack the routine.
  bool canOutline() const {
    return Opts.EmbedsCpu && !Clang.getASTContext().getCurrentNamedModule();
  }

  /// For a loop that no device can run.
  std::optional<Launch> compileForHost(const MarkedLoop &Marked, const LoopIR &IR,
                                       const Refusal &Why, bool IsCovered,
                                       abi::HostLoop Description) {
    auto Quote = [this](Site Where) { return quote(Where); };
    Message Refused = wordRefusal(IR, Why, Quote);
    if (canOutline() && hostMayRun(Why.Why, Marked.Promised)) {
      LocalVariables &Variables = *Locals[Marked.Function];
      host::HostBody Body = host::analyzeBody(Marked, Variables, IR.Options);
      // Without the promise, the marks inside it may well get a GPU.
      if (!Body.Refused && (Marked.Promised || (!Body.Unchecked && !Body.Seen.HasMarks))) {
        Description.Cause = causeIn(Refused);
        if (Say.wantsAccepted() && !IsCovered)
          Say.accept(Marked, wordHostLoop(Body, Marked.Promised, Refused));
        Launch L;
        L.OnHost = host::outline(Clang, Marked, Variables, Body, std::move(Description));
        return L;
      }
      if (Body.Refused && Marked.Promised)
        Refused = wordHostRefusal(IR, Body, Quote);
      else if (Body.Refused && Body.Refused->Why == Reason::CarriedVariable)
        Refused.Notes.insert(Refused.Notes.end() - 1,
                             {Body.Refused->First, "the host's cores cannot run it either: " +
                                                       causeIn(wordHostRefusal(IR, Body, Quote))});
      else if (!Body.Refused && Body.Unchecked && Body.Seen.Turns.empty())
        offerPromise(Refused, Body);
    }
    for (const std::string &Problem : Others.Problems)
      Refused.Notes.insert(Refused.Notes.end() - 1, {{}, Problem});
    if (!IsCovered && Deferred && !Others.Wanted.empty())
      leaveToLink(Marked, Refused, std::move(Description));
    else if (!IsCovered)
      Say.refuse(Marked, Refused);
    return std::nullopt;
  }

  Quotation quote(Site Where) const {
    if (!Where)
      return {};
    SourceRange Range = toRange(Where);
    StringRef Text =
        Lexer::getSourceText(CharSourceRange::getTokenRange(Range), Sources, Clang.getLangOpts());
    bool Fits = Text.size() <= MaxQuotation && Text.find_first_of("\r\n") == StringRef::npos;
    return {Fits ? Text.str() : "",
            Sources.getPresumedLineNumber(Sources.getFileLoc(Range.getBegin()))};
  }

  LoopOptions optionsFor(const MarkedLoop &Marked) const {
    const CodeGenOptions &Host = Clang.getCodeGenOpts();
    return {.StrictFP = Opts.StrictFP,
            .StrictAliasing = !Host.RelaxedAliasing,
            .Promised = Marked.Promised,
            .HostOptimizes = Others.Own.replacesLibraryCalls(),
            .HostTriple = Clang.getTargetOpts().Triple};
  }

  llvm::raw_ostream &output() const { return Say.IsMuted ? llvm::nulls() : llvm::outs(); }

  void print(StringRef Heading, const abi::Plan &Plan, const gpu::Report &Gpu) const {
    llvm::raw_ostream &Out = output();
    if (const gpu::Form *Printed = Opts.Gpu.Printed)
      Out << Printed->CommentMarker << " " << Heading << "\n" << Gpu.Printed << "\n";
    if (Opts.PrintPlan) {
      abi::Plan Whole = Plan;
      consumeError(gpu::addImages(Gpu, Whole));
      printPlan(Out << "// " << Heading << "\n", Whole);
    }
    Out.flush();
  }

  CompilerInstance &Clang;
  const Options &Opts;
  const SourceManager &Sources;
  llvm::DenseMap<const FunctionDecl *, std::unique_ptr<LocalVariables>> Locals;
  OtherFiles &Others;
  TargetChoice::ByFile Visible;
  llvm::DenseMap<const clang::Stmt *, TargetChoice> Choices;
  const bool MayWait;
  /// The current loop runs in parallel without other files, so it is not refused for their sake.
  bool IsOptional = false;
  /// Set if other files could help the current loop. It is as link::WaitingLoop::Warning.
  std::optional<std::string> Deferred;
  PendingCode Pending;
};

} // namespace

std::vector<link::WaitingLoop> compileMarkedLoops(const Options &Opts, const Marks &Found,
                                                  OtherFiles &Others) {
  CompilerInstance &Clang = Others.Own.Clang;
  LoopCompiler Compiler(Opts, Others);
  for (SourceLocation Where : Found.LonePromises)
    Compiler.Say.error(Where, {"'parloop::independent' needs [[parallel]] beside it", {}});
  for (SourceLocation Where : Found.LeftToOpenMP)
    Compiler.Say.passOver(
        {.Where = Where},
        {"loop stays an OpenMP loop: its region holds more than loops, or is in another function",
         {}},
        /*IsNews=*/true);
  for (SourceLocation Where : Found.Homeless)
    Compiler.Say.refuse({.Where = Where},
                        {"loop runs sequentially: it is not directly in a function or lambda", {}});

  std::vector<std::pair<const MarkedLoop *, Launch>> Launches;
  std::vector<const MarkedLoop *> Refused;
  // By loop: the innermost accepted one that it is, or is inside.
  llvm::DenseMap<const clang::Stmt *, const clang::Stmt *> Covering;
  llvm::DenseSet<const FunctionDecl *> Unused;
  if (!Opts.Explain && Clang.getFrontendOpts().ProgramAction != frontend::ParseSyntaxOnly)
    Unused = findUnusedFunctions(Clang.getASTContext(), Found.Functions.getArrayRef());
  for (uint32_t Index = 0; const auto &[Loop, Marked] : Found.Loops) {
    if (Unused.contains(Marked.Function)) {
      ++Index;
      continue;
    }
    const clang::Stmt *Outer = Covering.lookup(Found.Parents.lookup(Loop));
    if (Compiler.isSuggestion(Marked) &&
        (Outer || Compiler.Suggested.contains(Found.Parents.lookup(Loop)))) {
      Compiler.Suggested.insert(Loop);
      Covering[Loop] = Outer;
      ++Index;
      continue;
    }
    std::optional<Launch> L =
        Compiler.compileInTurn(Index++, Marked, /*IsCovered=*/Outer != nullptr);
    if (Outer && Opts.Explain)
      Compiler.Say.remark(Marked.Where,
                          {std::string("loop is part of the kernel of the marked loop around it") +
                               (L ? ", and runs in parallel by itself if that one cannot" : ""),
                           {}});
    Covering[Loop] = L ? Loop : Outer;
    if (L)
      Launches.emplace_back(&Marked, std::move(*L));
    else if (!Outer)
      Refused.push_back(&Marked);
  }
  if (!Launches.empty())
    Clang.getCodeGenOpts().PassBuilderCallbacks.emplace_back(cpu::guardOriginalLoops);
  // Even without a launch of its own, the file may have imported a stub, or have exports.
  Clang.getCodeGenOpts().PassBuilderCallbacks.emplace_back(resolveHiddenSymbols);
  // Only now, since a loop may call a function that has another.
  StubBuilder Stubs(Clang.getASTContext());
  for (const MarkedLoop *Marked : Refused)
    Stubs.keepSequential(*Marked, Compiler.Untold.lookup(Marked->Loop));
  llvm::StringSet<> Emitted;
  for (auto &[Marked, L] : Launches) {
    const clang::Stmt *Outer = Covering.lookup(Found.Parents.lookup(Marked->Loop));
    if (!Compiler.finish(*Marked, L)) {
      Stubs.keepSequential(*Marked, "");
      for (auto &[Loop, Innermost] : Covering)
        Innermost = Innermost == Marked->Loop ? Outer : Innermost;
      continue;
    }
    Stubs.rewrite(*Marked, L, Outer);
    for (const Launch::Value &V : L.Values)
      Others.use(V.Source);
    for (const cpu::NativeLoop &Native : L.Native)
      if (!Native.Assembly.empty() && Emitted.insert(Native.Symbol).second)
        Clang.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Stubs.assembly(Native)));
  }
  Compiler.Say.saveRecords();
  return std::move(Compiler.Waiting);
}

} // namespace parloop
