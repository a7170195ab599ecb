#include "server/pool/worker_registry.h"

#include "server/fixtures.h"
#include "server/pool/devices.h"

namespace kernelgraph::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class WorkerRegistryTest : public LogTest {
 protected:
  void Record(const v1::AttendRequest& heartbeat, uint64_t stream = 1) {
    ASSERT_EQ(Outcome(registry_.RecordHeartbeat(heartbeat, stream)), "ok");
  }

  std::vector<std::string> Drivers(const std::string& project = "default") const {
    std::vector<std::string> drivers;
    for (const auto& [host, devices] : registry_.Devices(project)) {
      for (const auto& device : devices) drivers.push_back(device.environment.driver);
    }
    return drivers;
  }

  WorkerRegistry registry_{*log_, kLeaseTime};
};

TEST_F(WorkerRegistryTest, ASilentWorkerGoesOfflineAndAHeartbeatBringsItBack) {
  Record(Heartbeat("w"));
  clock_.Advance(kLeaseTime - absl::Milliseconds(1));
  EXPECT_EQ(WhyIdle("one", registry_.Workers()), std::nullopt);
  clock_.Advance(absl::Milliseconds(1));
  EXPECT_FALSE(registry_.Find("w"));
  EXPECT_EQ(WhyIdle("one", registry_.Workers()), "one has been offline since 2030-01-01 00:00:00 UTC");
  Record(Heartbeat("w"));
  EXPECT_TRUE(registry_.Find("w"));
}

TEST_F(WorkerRegistryTest, RetiredMachinesAreForgottenButForTheDriverOfTheLast) {
  for (const char* machine : {"first", "second"}) {
    Record(Heartbeat(machine));
    registry_.Leave(machine, 1);
    clock_.Advance(absl::Hours(24));
  }
  EXPECT_EQ(registry_.Workers().size(), 2);
  const std::vector<std::string> drivers = Drivers();
  clock_.Advance(absl::Hours(30 * 24));
  EXPECT_THAT(registry_.Workers(), IsEmpty());
  EXPECT_EQ(Drivers(), drivers);
  ASSERT_EQ(Outcome(WorkerRegistry(*log_, kLeaseTime).Load()), "ok");
  EXPECT_THAT(Unwrap(WorkerStore(*log_).LastOfEachMachine()),
              ElementsAre(testing::Property(&v1::Worker::machine, "second")));
}

TEST_F(WorkerRegistryTest, TheEndOfAnOldStreamDoesNotEndANewOne) {
  Record(Heartbeat("w"), 1);
  Record(Heartbeat("w"), 2);
  registry_.Leave("w", 1);
  EXPECT_TRUE(registry_.Find("w"));
  registry_.Leave("w", 2);
  EXPECT_FALSE(registry_.Find("w"));
}

TEST_F(WorkerRegistryTest, AfterARestartItKnowsWhenEachMachineWasLastSeen) {
  Record(Heartbeat("w"));
  clock_.Advance(absl::Seconds(5));
  Record(Heartbeat("w"));
  registry_.Leave("w", 1);
  WorkerRegistry restarted(*log_, kLeaseTime);
  ASSERT_EQ(Outcome(restarted.Load()), "ok");
  EXPECT_EQ(WhyIdle("one", restarted.Workers()), "one has been offline since 2030-01-01 00:00:05 UTC");
}

TEST_F(WorkerRegistryTest, AHostHasTheDevicesThatAreOnlineOrElseThoseSeenLast) {
  Record(Heartbeat("new", "", "2"));
  clock_.Advance(absl::Seconds(10));
  Record(Heartbeat("old", "", "1"));
  Record(Heartbeat("twin", "", "1"));
  EXPECT_THAT(Drivers(), ElementsAre("2", "1"));
  clock_.Advance(absl::Seconds(10));
  EXPECT_THAT(Drivers(), ElementsAre("1"));
  Record(Heartbeat("new", "", "2"));
  clock_.Advance(absl::Hours(1));
  EXPECT_THAT(Drivers(), ElementsAre("2"));
}

TEST_F(WorkerRegistryTest, AFaultyDeviceSpeaksForNoHost) {
  Record(Heartbeat("w", "fault: 'on fire'"));
  EXPECT_THAT(Drivers(), IsEmpty());
  EXPECT_EQ(WhyIdle("one", registry_.Workers()), "one's worker on w takes no work: on fire");
}

TEST_F(WorkerRegistryTest, AWorkerForOneProjectDisplacesNoOther) {
  Record(Heartbeat("w"));
  v1::AttendRequest bound = Heartbeat("w", "", "2");
  bound.mutable_worker()->set_id("bound");
  bound.mutable_worker()->set_project("p");
  clock_.Advance(absl::Hours(1));
  Record(bound);
  EXPECT_THAT(Drivers("p"), ElementsAre("2"));
  EXPECT_THAT(Drivers("q"), ElementsAre("1"));
}

}  // namespace
}  // namespace kernelgraph::server
