#include "compiler/frontend/lower/MarkedLoop.h"

using namespace clang;

namespace parloop {

LoopParts::LoopParts(clang::Stmt *Loop) {
  if (auto *For = dyn_cast<ForStmt>(Loop)) {
    Init = {For->getInit()};
    ConditionVariable = For->getConditionVariableDeclStmt();
    Condition = For->getCond();
    Step = For->getInc();
    Body = For->getBody();
  } else if (auto *Range = dyn_cast<CXXForRangeStmt>(Loop)) {
    Init = {Range->getInit(), Range->getRangeStmt(), Range->getBeginStmt(), Range->getEndStmt()};
    Condition = Range->getCond();
    Step = Range->getInc();
    Element = Range->getLoopVarStmt();
    Body = Range->getBody();
  } else if (auto *While = dyn_cast<WhileStmt>(Loop)) {
    ConditionVariable = While->getConditionVariableDeclStmt();
    Condition = While->getCond();
    Body = While->getBody();
  } else {
    Condition = cast<DoStmt>(Loop)->getCond();
    Body = cast<DoStmt>(Loop)->getBody();
    TestsLast = true;
  }
  llvm::erase(Init, nullptr);
}

} // namespace parloop
