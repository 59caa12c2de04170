// Lists the instruction sets. Each engine picks its own, so Highway's process-wide choice is not used.
#include "base/machine.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels/targets.cc"
#include <hwy/foreach_target.h>

#include "engine/cpu/kernels/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {

// Called only once the machine is known to run this instruction set.
Target describe_target() {
  constexpr const char* kName = HWY_TARGET == HWY_AVX3_ZEN4          ? "AVX512_BF16"
                                : HWY_TARGET == HWY_AVX3             ? "AVX512"
                                : HWY_TARGET == HWY_NEON_WITHOUT_AES ? "NEON"
                                                                     : nullptr;
  return {kName != nullptr ? kName : hwy::TargetName(HWY_TARGET), kLanes,
          HWY_NATIVE_DOT_BF16 ? Arithmetic::bf16 : Arithmetic::f32, [](const Kernel& kernel, const Context& context) {
            return std::visit([&](const auto& op) { return make_step(op, context); }, kernel);
          }};
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#if HWY_ARCH_ARM_A64 && HWY_OS_LINUX
#include <sys/auxv.h>
#endif

namespace stagekey::cpu {

std::vector<Target> supported_targets() {
  int64_t supported = hwy::SupportedTargets();
  // Highway offers its Zen 4 target only on AMD, but Sapphire Rapids has every instruction in it.
  if ((supported & HWY_AVX3_SPR) != 0) supported |= HWY_AVX3_ZEN4;
#if HWY_ARCH_ARM_A64 && HWY_OS_LINUX
  // conda-forge's Highway is built with system headers that predate bf16, so it never reports that target.
  constexpr uint64_t kNeeded = HWCAP_AES | HWCAP_ASIMDHP | HWCAP_ASIMDDP;
  if ((getauxval(AT_HWCAP) & kNeeded) == kNeeded && (getauxval(AT_HWCAP2) & HWCAP2_BF16) != 0) {
    supported |= HWY_NEON_BF16;
  }
#endif
  std::map<int64_t, Target> best_first;
#define STAGEKEY_ADD_TARGET(BIT, NAMESPACE) \
  if ((supported & (BIT)) != 0) best_first[BIT] = NAMESPACE::describe_target();
  HWY_VISIT_TARGETS(STAGEKEY_ADD_TARGET)
  std::vector<Target> targets;
  targets.reserve(best_first.size() + 1);
  if (best_first.contains(HWY_AVX3_ZEN4) && enable_amx()) {
    Target& amx = targets.emplace_back(best_first.at(HWY_AVX3_ZEN4));
    amx.name = "AMX";
    amx.fastest = Arithmetic::amx;
  }
  for (const auto& [bit, target] : best_first) targets.push_back(target);
  return targets;
}

}  // namespace stagekey::cpu
#endif
