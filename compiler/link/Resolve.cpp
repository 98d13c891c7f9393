// Follows GNU ld, which takes from each archive what is undefined when it gets there. LLD also
// looks back at earlier archives. They agree on an object's definition, and on a library's if no
// earlier one has the symbol.
#include "compiler/link/Inputs.h"
#include "compiler/link/Module.h"

using namespace llvm;

namespace parloop::link {
namespace {

struct Candidate {
  LinkedUnit From;
  Symbols Names;
  bool IsLoaded = false;
  std::optional<uint32_t> Unit = {};
};

struct Symbol {
  bool IsWanted = false, IsWeak = false, IsFunction = false, IsDisputed = false;
  Candidate *First = nullptr; ///< To offer it, loaded or not.
  Candidate *Definer = nullptr;
};

class Resolver {
public:
  explicit Resolver(Command &Link) : Link(Link) {}

  Resolution run() {
    for (const std::string &Root : Link.Roots)
      Table[Root].IsWanted = true;
    for (Input &File : Link.Inputs) {
      size_t Start = All.size();
      for (Input::Member &Member : File.Members) {
        Candidate &Next = All.emplace_back(Candidate{{&File, &Member}, Symbols(Member.Bytes)});
        for (const Symbols::Defined &Own : Next.Names.Definitions)
          if (Symbol &Known = Table[Own.Name]; !Known.First)
            Known.First = &Next;
        if (!File.IsSearched || File.IsWhole)
          load(Next);
      }
      search(Start);
    }
    // For groups, and for archives that are named twice.
    search(0);

    for (const auto &[Name, Known] : Table)
      if (isSure(Known) && !Link.Redirected.contains(Name))
        Found.Definitions.push_back({Name.str(), *Known.Definer->Unit});
    std::ranges::sort(Found.Definitions, {}, &Definition::Symbol);
    return std::move(Found);
  }

private:
  static bool isSure(const Symbol &Known) {
    if (!Known.Definer || !Known.Definer->Unit || !Known.IsFunction || Known.IsDisputed)
      return false;
    const Input &File = *Known.Definer->From.File;
    return !File.IsSearched || (Known.Definer == Known.First && !File.FollowsUnknown);
  }

  void load(Candidate &Next) {
    Next.IsLoaded = true;
    if (Next.From.Member->Record) {
      Next.Unit = Found.Units.size();
      Found.Units.push_back(Next.From);
    }
    for (const std::string &Name : Next.Names.References)
      Table[Name].IsWanted = true;
    for (const Symbols::Defined &Own : Next.Names.Definitions) {
      Symbol &Known = Table[Own.Name];
      if (Known.Definer && Next.From.File->IsShared)
        continue;
      if (Known.Definer && !Known.Definer->From.File->IsShared && (!Known.IsWeak || Own.IsWeak)) {
        Known.IsDisputed |= !Own.IsWeak;
        continue;
      }
      Known.Definer = &Next;
      Known.IsWeak = Own.IsWeak;
      Known.IsFunction = Own.IsFunction;
    }
  }

  /// Loads the members from \p Start on that define something that is missing.
  void search(size_t Start) {
    auto IsMissing = [this](const Symbols::Defined &Own) {
      const Symbol &Known = Table[Own.Name];
      return Known.IsWanted && !Known.Definer;
    };
    for (bool HasLoaded = true; std::exchange(HasLoaded, false);)
      for (Candidate &Next : drop_begin(All, Start))
        if (!Next.IsLoaded && any_of(Next.Names.Definitions, IsMissing)) {
          load(Next);
          HasLoaded = true;
        }
  }

  Command &Link;
  std::deque<Candidate> All;
  StringMap<Symbol> Table;
  Resolution Found;
};

} // namespace

Resolution resolveSymbols(Command &Link) { return Resolver(Link).run(); }

} // namespace parloop::link
