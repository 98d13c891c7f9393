// What the compiled parts of strings, maps and lists use. The layouts are those of each library's
// stable ABI.
#include "runtime/entry/hooks/Objects.h"

namespace parloop::runtime {

void prepareString(const void *String, CxxLibrary Layout, Intent Why, Site Where) {
  bool IsGnu = Layout == CxxLibrary::Gnu;
  ByteRange Own = rangeOf(String, IsGnu ? 32 : 24);
  prepareForHost(Own, Why == Intent::Read ? Why : Intent::Write, Where);
  // libstdc++ has the characters' address, the size and the capacity. libc++ has them in reverse,
  // counts the last zero, and sets the lowest bit. Both keep short strings in the object.
  auto First = fieldAt<std::uint64_t>(String, 0), Size = fieldAt<std::uint64_t>(String, 8),
       Last = fieldAt<std::uint64_t>(String, 16);
  if (IsGnu ? First == Own.Begin + 16 : (First & 1) == 0)
    return;
  std::uint64_t Room = IsGnu ? Last + 1 : First - 1;
  prepareForHost(rangeOf(pointerTo(IsGnu ? First : Last), Why == Intent::Read ? Size + 1 : Room),
                 Why, Where);
}

namespace {

/// The root's parent is a header, whose own parent is the root and whose colour is red.
struct TreeNode {
  int IsBlack;
  const TreeNode *Parent, *Left, *Right;
};

struct ListNode {
  const ListNode *Next, *Previous;
};

/// Prepares each node before it is looked at.
struct Walk {
  template <typename Node> const Node *to(const Node *Next) const {
    if (Next &&
        (Filter[(addressOf(Next) >> abi::FilterShift) % abi::FilterSize] & abi::filterBit(Why)))
      prepareForHost(rangeOf(Next, sizeof *Next), Why, Where);
    return Next;
  }
  void below(const TreeNode *Top, unsigned Levels) const {
    if (!to(Top) || Levels == 0)
      return;
    below(Top->Left, Levels - 1);
    below(Top->Right, Levels - 1);
  }

  Intent Why;
  Site Where;
  /// As checked code does, it asks this first.
  const std::uint8_t *Filter = parloop_filter;
};

} // namespace

void prepareTreeStep(const void *Start, bool IsForward, Site Where) {
  Walk Reading = {Intent::Read, Where};
  auto Ahead = IsForward ? &TreeNode::Right : &TreeNode::Left;
  auto Behind = IsForward ? &TreeNode::Left : &TreeNode::Right;
  const TreeNode *Node = Reading.to(static_cast<const TreeNode *>(Start));
  // Going back from the header, which is the end, takes one step.
  if (!IsForward && !Node->IsBlack && (!Node->Parent || Reading.to(Node->Parent)->Parent == Node))
    return;
  if (Node->*Ahead)
    for (Node = Node->*Ahead; Node;)
      Node = Reading.to(Node)->*Behind;
  else
    while (Node == Reading.to(Node->Parent)->*Ahead)
      Node = Node->Parent;
}

/// Rebalancing climbs two levels at a time while the parent is red. It recolours or rotates the
/// parent, the grandparent and their children, which also changes the node above them.
void prepareTreeInsertion(const void *Parent, const void *Header, Site Where) {
  Walk Writing = {Intent::Write, Where};
  Writing.to(Writing.to(static_cast<const TreeNode *>(Header))->Parent);
  for (const auto *Node = static_cast<const TreeNode *>(Parent);
       Node != Header && !Writing.to(Node)->IsBlack; Node = Node->Parent->Parent) {
    Writing.below(Node, 1);
    Writing.below(Node->Parent, 1);
  }
}

/// A node with two children is replaced by its successor. From the gap, rebalancing climbs while
/// all around is black, and its rotations reach three levels below the sibling.
void prepareTreeErasure(const void *Erased, const void *Header, Site Where) {
  Walk Writing = {Intent::Write, Where};
  Writing.to(static_cast<const TreeNode *>(Header));
  const auto *Gap = static_cast<const TreeNode *>(Erased);
  Writing.below(Gap, 1);
  Writing.to(Gap->Parent);
  if (Gap->Left && Gap->Right)
    for (Gap = Gap->Right; Writing.to(Gap->Left);)
      Gap = Gap->Left;
  Writing.below(Gap, 1);
  auto IsBlack = [](const TreeNode *Node) { return !Node || Node->IsBlack; };
  for (; Gap->Parent != Header && Gap->IsBlack; Gap = Gap->Parent) {
    const TreeNode *Parent = Writing.to(Gap->Parent);
    const TreeNode *Sibling = Parent->Left == Gap ? Parent->Right : Parent->Left;
    Writing.to(Parent->Parent);
    Writing.below(Sibling, 3);
    if (!Sibling || !Sibling->IsBlack || !IsBlack(Sibling->Left) || !IsBlack(Sibling->Right))
      break;
  }
}

void prepareListLinks(const void *Start, bool IsWhole, Site Where) {
  Walk Writing = {Intent::Write, Where};
  const ListNode *Node = Writing.to(static_cast<const ListNode *>(Start));
  Writing.to(Node->Previous);
  do
    Node = Writing.to(Node->Next);
  while (IsWhole && Node != Start);
}

} // namespace parloop::runtime
