#include "server/projects/cache.h"

#include <gtest/gtest.h>

namespace kernelgraph::server {
namespace {

constexpr size_t kMegabyte = 1'000'000;

TEST(Cache, DropsWhatWasUsedLeastRecently) {
  Cache cache({.bytes = 6 * kMegabyte});
  for (const char* key : {"a", "b"}) cache.Put(key, std::make_shared<int>(), 2 * kMegabyte);
  EXPECT_NE(cache.Get<int>("a"), nullptr);
  cache.Put("c", std::make_shared<int>(), 2 * kMegabyte);
  EXPECT_EQ(cache.Get<int>("b"), nullptr);
  cache.Put("c", std::make_shared<int>(7), 3 * kMegabyte);
  EXPECT_EQ(*cache.Get<int>("c"), 7);
  cache.Put("too large", std::make_shared<int>(), 7 * kMegabyte);
  EXPECT_EQ(cache.Get<int>("too large"), nullptr);
  EXPECT_NE(cache.Get<int>("a"), nullptr);
  EXPECT_LE(cache.size_bytes(), 6 * kMegabyte);
}

TEST(Cache, DropsWhatNobodyUsesWhileBuildsCome) {
  Cache cache({.builds_of_rows = 2});
  for (const char* key : {"used", "idle"}) cache.Put(key, std::make_shared<int>(), 1, Cache::Kind::kRows);
  cache.Put("derived", std::make_shared<int>(), 1);
  for (int build = 0; build < 2; ++build) {
    cache.Age();
    EXPECT_NE(cache.Get<int>("used"), nullptr);
  }
  EXPECT_EQ(cache.Get<int>("idle"), nullptr);
  EXPECT_NE(cache.Get<int>("derived"), nullptr);
  for (int build = 0; build < 20; ++build) cache.Age();
  EXPECT_EQ(cache.size_bytes(), 0);
}

}  // namespace
}  // namespace kernelgraph::server
