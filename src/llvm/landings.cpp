// Puts new blocks on the edges into one block. LLVM's SplitBlockPredecessors goes through all of
// the block's edges for each new block, which takes quadratic time.
#include "llvm/IR/Instructions.h"

using namespace llvm;

using Incoming = SmallVector<std::pair<BasicBlock *, Value *>, 2>;

// The one value that stands for `incoming` in `landing`.
static Value *merge(const Incoming &incoming, PHINode &like, BasicBlock *landing) {
  if (all_equal(make_second_range(incoming)))
    return incoming.front().second;
  auto *phi = PHINode::Create(like.getType(), incoming.size(), like.getName() + ".ph");
  phi->insertInto(landing, landing->begin());
  for (auto [source, value] : incoming)
    phi->addIncoming(value, source);
  return phi;
}

// Block::add_landings describes the arguments. In `onward`, `count` stands for the target.
extern "C" void shim_add_landings(BasicBlock *target, BasicBlock **sources,
                                  const uint32_t *landing_of, size_t source_count,
                                  const uint32_t *onward, BasicBlock **landings, size_t count) {
  DenseMap<BasicBlock *, uint32_t> landing_by_source;
  for (size_t at = 0; at < source_count; at++)
    landing_by_source[sources[at]] = landing_of[at];
  for (size_t at = count; at--;)
    landings[at] = BasicBlock::Create(target->getContext(), target->getName() + ".refprune",
                                      target->getParent(), target);

  for (Use &edge : make_early_inc_range(target->uses()))
    if (auto *branch = dyn_cast<Instruction>(edge.getUser()))
      if (auto found = landing_by_source.find(branch->getParent());
          found != landing_by_source.end())
        edge.set(landings[found->second]);
  for (size_t at = 0; at < count; at++)
    BranchInst::Create(onward[at] == count ? target : landings[onward[at]], landings[at])
        ->setDebugLoc(target->getFirstNonPHIIt()->getDebugLoc());

  for (PHINode &phi : target->phis()) {
    std::vector<Incoming> incoming(count + 1);
    for (unsigned at = 0; at < phi.getNumIncomingValues(); at++) {
      auto found = landing_by_source.find(phi.getIncomingBlock(at));
      incoming[found == landing_by_source.end() ? count : found->second].emplace_back(
          phi.getIncomingBlock(at), phi.getIncomingValue(at));
    }
    for (size_t at = count; at--;)
      incoming[onward[at]].emplace_back(landings[at], merge(incoming[at], phi, landings[at]));
    for (unsigned at = phi.getNumIncomingValues(); at--;)
      phi.removeIncomingValue(at, false);
    for (auto [source, value] : incoming[count])
      phi.addIncoming(value, source);
  }
}
