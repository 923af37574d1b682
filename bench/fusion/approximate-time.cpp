// Joins two streams with ROS message_filters' ApproximateTime, and prints the pairs and the seconds taken.
// Arguments: a file of (time of A, time of B) rows as doubles in microseconds, and the window in microseconds.
// No ROS node is started, and nothing is serialised or sent.
#include <message_filters/sync_policies/approximate_time.h>
#include <message_filters/synchronizer.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

struct Sample {
  ros::Time stamp;
  int64_t value;
};
using SamplePointer = boost::shared_ptr<const Sample>;

namespace ros::message_traits {
template <>
struct TimeStamp<Sample> {
  static ros::Time value(const Sample& sample) { return sample.stamp; }
};
}  // namespace ros::message_traits

// Giving the time of receipt spares ROS a reading of the clock for each message.
static ros::MessageEvent<const Sample> arrival(double micros, int64_t value) {
  auto sample = boost::make_shared<Sample>();
  sample->stamp.fromNSec(static_cast<uint64_t>(micros) * 1000);
  sample->value = value;
  return {sample, sample->stamp};
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  std::vector<double> times;
  std::ifstream file(arguments[1], std::ios::binary);
  for (double time; file.read(reinterpret_cast<char*>(&time), sizeof time);) times.push_back(time);

  using Policy = message_filters::sync_policies::ApproximateTime<Sample, Sample>;
  Policy policy(10);
  policy.setMaxIntervalDuration(ros::Duration(std::atof(arguments[2]) / 1e6));
  message_filters::Synchronizer<Policy> synchronizer(static_cast<const Policy&>(policy));
  long pairs = 0;
  auto onPair = [&](const SamplePointer& a, const SamplePointer& b) { pairs += a->value == b->value; };
  synchronizer.registerCallback(boost::bind<void>(onPair, boost::placeholders::_1, boost::placeholders::_2));

  const auto start = std::chrono::steady_clock::now();
  for (size_t row = 0; 2 * row < times.size(); row++) {
    synchronizer.add<0>(arrival(times[2 * row], row));
    synchronizer.add<1>(arrival(times[2 * row + 1], row));
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%ld %.9f\n", pairs, taken.count());
}
