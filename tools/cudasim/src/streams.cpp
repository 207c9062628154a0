// Streams, events and graphs. Work runs as it is submitted, or is recorded with its dependencies
// while a stream is captured. A graph replays in any order that respects them (see turn_order).
#include <chrono>
#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "driver.h"

namespace cudasim {

struct Node {
  std::string_view kind;
  Work work;
  std::set<size_t> after;
};
using Graph = std::vector<Node>;

struct Capture {
  Graph graph;
  bool open = true;
  bool strict = false;  // not begun in the relaxed mode
};

// A point in a capture: the nodes that the next work must follow.
struct Frontier {
  std::shared_ptr<Capture> capture;
  std::set<size_t> nodes;

  bool capturing() const { return capture && capture->open; }
};

struct Stream : Frontier {};

struct Event : Frontier {
  std::shared_ptr<std::chrono::steady_clock::time_point> time = std::make_shared<std::chrono::steady_clock::time_point>();
};

namespace {

constexpr int RELAXED = 2;
int open_captures, strict_captures;
thread_local int capture_mode;

// The handles 0, 1 and 2 name default streams.
Stream& resolve(Stream* stream) {
  static Stream default_stream;
  return reinterpret_cast<size_t>(stream) <= 2 ? default_stream : *stream;
}

Result replay(const Graph& graph) {
  std::vector<std::vector<size_t>> followers(graph.size());
  std::vector<size_t> awaited;
  std::set<size_t> ready;
  for (size_t i = 0; i < graph.size(); i++) {
    awaited.push_back(graph[i].after.size());
    for (size_t before : graph[i].after) followers[before].push_back(i);
    if (awaited[i] == 0) ready.insert(i);
  }
  while (!ready.empty()) {
    const size_t i = ready.extract(std::next(ready.begin(), next_turn(ready.size()))).value();
    if (Result result = graph[i].work()) return result;
    for (size_t follower : followers[i])
      if (--awaited[follower] == 0) ready.insert(follower);
  }
  return SUCCESS;
}

template <class T> Result create(T** handle, T value = {}) {
  ENTER_DEVICE();
  *handle = new T(std::move(value));
  return SUCCESS;
}

template <class T> Result destroy(T* handle) {
  std::lock_guard lock(device_mutex);
  delete handle;
  return SUCCESS;
}

Result synchronize(const Frontier& frontier) {
  std::lock_guard lock(device_mutex);
  return frontier.capturing() ? refuse(CAPTURE_UNSUPPORTED, "the host waits for work that is being captured") : check_beside_captures("a wait");
}

}  // namespace

Result submit(Stream* handle, const char* kind, Work work) {
  Stream& stream = resolve(handle);
  if (!stream.capturing()) return work();
  Graph& graph = stream.capture->graph;
  graph.push_back({kind, std::move(work), stream.nodes});
  stream.nodes = {graph.size() - 1};
  return SUCCESS;
}

Result check_beside_captures(const char* call) {
  return strict_captures > 0 && capture_mode != RELAXED ? refuse(CAPTURE_UNSUPPORTED, "%s during a capture that is not relaxed", call) : SUCCESS;
}

API Result cuThreadExchangeStreamCaptureMode(int* mode) {
  std::swap(*mode, capture_mode);
  return SUCCESS;
}

API Result cuCtxSynchronize() {
  ENTER_DEVICE();
  return open_captures > 0 ? refuse(CAPTURE_UNSUPPORTED, "the host waits for the device during a capture") : SUCCESS;
}

API Result cuStreamCreateWithPriority(Stream** stream, unsigned, int) { return create(stream); }
API Result cuStreamDestroy_v2(Stream* stream) { return destroy(stream); }
API Result cuStreamSynchronize(Stream* stream) { return synchronize(resolve(stream)); }

API Result cuStreamWaitEvent(Stream* handle, Event* event, unsigned) {
  ENTER_DEVICE();
  Stream& stream = resolve(handle);
  if (!event->capturing()) return SUCCESS;
  if (!stream.capturing()) stream = {{event->capture, {}}};
  if (stream.capture != event->capture) return refuse(CAPTURE_UNSUPPORTED, "a stream waits for an event of another capture");
  stream.nodes.insert(event->nodes.begin(), event->nodes.end());
  return SUCCESS;
}

API Result cuStreamIsCapturing(Stream* stream, int* status) {
  ENTER_DEVICE();
  *status = resolve(stream).capturing();
  return SUCCESS;
}

API Result cuStreamBeginCapture_v2(Stream* stream, int mode) {
  ENTER_DEVICE();
  if (&resolve(stream) != stream || stream->capturing()) return refuse(CAPTURE_UNSUPPORTED, "this stream cannot begin a capture");
  *stream = {{std::make_shared<Capture>(), {}}};
  stream->capture->strict = mode != RELAXED;
  open_captures++;
  strict_captures += stream->capture->strict;
  return SUCCESS;
}

API Result cuStreamEndCapture(Stream* stream, Graph** graph) {
  ENTER_DEVICE();
  *graph = nullptr;
  if (!resolve(stream).capturing()) return refuse(CAPTURE_UNSUPPORTED, "this stream is not being captured");
  stream->capture->open = false;
  open_captures--;
  strict_captures -= stream->capture->strict;
  Graph nodes = std::move(stream->capture->graph);
  std::set<size_t> joined = stream->nodes;
  for (size_t i = nodes.size(); i-- > 0;) {
    if (!joined.count(i)) return refuse(CAPTURE_UNJOINED, "node %zu (%s) is on a stream that never joins the captured one", i, nodes[i].kind.data());
    joined.insert(nodes[i].after.begin(), nodes[i].after.end());
  }
  *graph = new Graph(std::move(nodes));
  return SUCCESS;
}

API Result cuEventCreate(Event** event, unsigned) { return create(event); }
API Result cuEventDestroy_v2(Event* event) { return destroy(event); }
API Result cuEventSynchronize(Event* event) { return synchronize(*event); }
API Result cuEventQuery(Event* event) { return synchronize(*event); }

// An external event is recorded when the graph replays; any other marks a point of the capture.
API Result cuEventRecordWithFlags(Event* event, Stream* stream, unsigned external) {
  ENTER_DEVICE();
  const bool marks = resolve(stream).capturing() && !external;
  static_cast<Frontier&>(*event) = marks ? Frontier(resolve(stream)) : Frontier{};
  if (marks) return SUCCESS;
  return submit(stream, "event", [time = event->time] {
    *time = std::chrono::steady_clock::now();
    return SUCCESS;
  });
}

API Result cuEventRecord(Event* event, Stream* stream) { return cuEventRecordWithFlags(event, stream, 0); }

API Result cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  ENTER_DEVICE();
  if (!start->time->time_since_epoch().count() || !end->time->time_since_epoch().count()) return refuse(INVALID_VALUE, "an event was never recorded");
  *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  return SUCCESS;
}

API Result cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, unsigned long long) { return create(executable, *graph); }
API Result cuGraphDestroy(Graph* graph) { return destroy(graph); }
API Result cuGraphExecDestroy(Graph* executable) { return destroy(executable); }

API Result cuGraphExecUpdate_v2(Graph* executable, Graph* graph, void*) {
  ENTER_DEVICE();
  const auto alike = [](const Node& a, const Node& b) { return a.kind == b.kind && a.after == b.after; };
  if (!std::equal(graph->begin(), graph->end(), executable->begin(), executable->end(), alike)) return GRAPH_UPDATE_FAILED;
  *executable = *graph;
  return SUCCESS;
}

API Result cuGraphLaunch(Graph* executable, Stream* stream) {
  ENTER_DEVICE();
  if (resolve(stream).capturing()) return refuse(CAPTURE_UNSUPPORTED, "a graph is launched into a stream that is being captured");
  return replay(*executable);
}

}  // namespace cudasim
