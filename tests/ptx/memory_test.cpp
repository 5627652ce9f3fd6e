// State spaces, bounds, textures and surfaces.

#include <gmock/gmock.h>

#include <array>
#include <bit>

#include "machine.h"

namespace cuttle::ptx {
namespace {

TEST(Memory, GenericAddressesReachEachLanesOwnSpace) {
  EXPECT_EQ(Machine(4).run(R"(
    .local .b32 mine; .shared .b32 ours;
    st.local.b32 [mine], 10; st.shared.b32 [ours], 20;
    cvta.local.u64 %d0, mine; cvta.shared.u64 %d1, ours; cvta.const.u64 %d2, table+4;
    setp.eq.u32 %p0, %t, 1; selp.b64 %d0, %d1, %d0, %p0;
    setp.eq.u32 %p0, %t, 2; selp.b64 %d0, %d2, %d0, %p0;
    ld.b32 %r0, [%d0]; isspacep.local %p1, %d0; @%p1 add.u32 %r0, %r0, %t;
    st.b32 [%own], %r0;)",
                           ".const .u32 table[] = {29, 30};"),
            (Words{10, 20, 30, 13}));
}

TEST(Memory, ParametersAreReadThroughPointers) {
  EXPECT_EQ(Machine().run(R"(
    mov.b64 %d0, block; ld.param.b64 %d1, [%d0]; cvta.param.u64 %d0, %d0; ld.b64 %d2, [%d0];
    red.add.u32 [%d1], 1; red.add.u32 [%d2], 2;)"),
            Words{3});
}

TEST(Memory, InitialisersHoldAddresses) {
  Machine machine;
  machine.memory.resize(2);
  EXPECT_EQ(machine.run(R"(
    ld.global.u64 %d0, [whole]; ld.s8 %r0, [%d0];
    ld.global.u64 %d0, [bytes]; ld.b8 %r1, [%d0]; st.v2.b32 [%memory], {%r0, %r1};)",
                        R"(
    .const .b8 grid[2][3] = {{1}, {4, 250}};
    .global .u64 whole = generic(grid)+4;
    .global .align 8 .u8 bytes[8] = {0xFF(generic(grid)+3), 0xFF00(generic(grid)+3),
      0xFF0000(generic(grid)+3), 0xFF000000(generic(grid)+3), 0xFF00000000(generic(grid)+3),
      0xFF0000000000(generic(grid)+3)};)"),
            (Words{0xfffffffa, 4}));
}

TEST(Memory, AsynchronousCopiesFillWithZeros) {
  Machine machine;
  machine.memory = {0x11223344, 0x55667788};
  EXPECT_EQ(machine.run(R"(
    .shared .b64 tile; cp.async.ca.shared.global [tile], [%memory], 8, 5; cp.async.wait_all;
    ld.shared.v2.b32 {%r0, %r1}, [tile]; st.v2.b32 [%memory], {%r1, %r0};)"),
            (Words{0x88, 0x11223344}));
}

TEST(Memory, BadAccessesFault) {
  const auto kindOf = [](const char* body) { return Machine(32).fault(body).kind; };
  EXPECT_EQ(kindOf("ld.global.b32 %r0, [%own+4];"), FaultKind::IllegalAddress);
  EXPECT_EQ(kindOf("st.b8 [%own+-1], 0;"), FaultKind::IllegalAddress);
  EXPECT_EQ(kindOf("ld.b32 %r0, [0];"), FaultKind::IllegalAddress);
  EXPECT_EQ(kindOf(".shared .b32 x; st.shared.b32 [x+4], 0;"), FaultKind::IllegalAddress);
  EXPECT_EQ(kindOf(".local .b32 x; ld.local.b32 %r0, [x+4];"), FaultKind::IllegalAddress);
  EXPECT_EQ(kindOf("ld.param.b32 %r0, [block+8];"), FaultKind::IllegalAddress);
  EXPECT_EQ(kindOf("ld.v2.b32 {%r0, %r1}, [%own];"), FaultKind::MisalignedAddress);

  Machine readOnly;
  readOnly.writable = false;
  EXPECT_EQ(readOnly.fault("atom.add.u32 %r0, [%own], 1;").kind, FaultKind::IllegalAddress);
}

class Images : public testing::Test {
 protected:
  Images() {
    machine_.image.image = {.data = reinterpret_cast<std::byte*>(texels_.data()),
                            .width = 4,
                            .height = 2,
                            .rowPitch = 16,
                            .kind = ChannelKind::Float,
                            .channelBytes = 4};
  }

  float result(const std::string& instruction) {
    return std::bit_cast<float>(machine_.run(instruction + "; st.b32 [%own], %r0;")[0]);
  }
  float sampled(const std::string& coordinates) {
    return result("tex.2d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [1, {" + coordinates + "}]");
  }

  std::array<float, 8> texels_{0, 1, 2, 3, 10, 11, 12, 13};
  Machine machine_;
};

TEST_F(Images, TexturesFollowTheirAddressModes) {
  machine_.image.normalizedCoordinates = true;
  EXPECT_EQ(sampled("1.3, 0.7"), 11);
  machine_.image.addressModes[0] = AddressMode::Mirror;
  EXPECT_EQ(sampled("1.3, 0.7"), 12);
  machine_.image.addressModes[0] = AddressMode::Clamp;
  EXPECT_EQ(sampled("1.3, 0.7"), 13);
  machine_.image.addressModes[0] = AddressMode::Border;
  machine_.image.borderColor[0] = 5;
  EXPECT_EQ(sampled("1.3, 0.7"), 5);
}

TEST_F(Images, FiltersHaveEightBitWeights) {
  machine_.image.linearFilter = true;
  EXPECT_EQ(sampled("1.0, 1.0"), 5.5);
  EXPECT_EQ(sampled("0.6, 0.5"), 26.0 / 256);
}

TEST_F(Images, SurfacesCountBytes) {
  EXPECT_EQ(result("sust.b.2d.b32.trap [1, {4, 1}], {7.0}; suld.b.2d.b32.trap {%r0}, [1, {4, 1}]"),
            7);
  EXPECT_EQ(texels_[5], 7);
  EXPECT_EQ(result("suld.b.2d.b32.clamp {%r0}, [1, {64, -1}]"), 3);
  EXPECT_EQ(
      result("sust.b.2d.b32.zero [1, {16, 0}], {7.0}; suld.b.2d.b32.zero {%r0}, [1, {16, 0}]"), 0);
  EXPECT_EQ(texels_[4], 10);
  EXPECT_EQ(result("suq.height.b32 %r1, [1]; cvt.rn.f32.u32 %r0, %r1"), 2);
  EXPECT_EQ(machine_.fault("suld.b.2d.b32.trap {%r0}, [1, {16, 0}];").kind,
            FaultKind::IllegalAddress);
  EXPECT_EQ(machine_.fault("suld.b.1d.b32.zero {%r0}, [2, {0}];").kind, FaultKind::IllegalAddress);
}

}  // namespace
}  // namespace cuttle::ptx
