// The baseline for `seula-bench match`: bulk-loaded Boost.Geometry R-trees, laid out by hand for
// the built-in workloads that they can express.
//
//     boxes   (ranges, skewed)  a 4-D tree for each set of four attributes
//     ticker                    a tree of (price, size, venue) for each symbol
//
// Every advantage goes to the baseline: events are decoded before the clock starts, and coordinates
// are floats, which hold these workloads' integers and cents exactly.
#include <boost/geometry.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <boost/iterator/function_output_iterator.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{

namespace geometry = boost::geometry;
using ids = std::vector<uint32_t>;

template <size_t N> struct trees {
    using point = geometry::model::point<float, N, geometry::cs::cartesian>;
    using entry = std::pair<geometry::model::box<point>, uint32_t>;
    using tree = geometry::index::rtree<entry, geometry::index::quadratic<16>>;

    static void stab(const tree &boxes, const point &at, ids &out)
    {
        boxes.query(geometry::index::intersects(at),
                    boost::make_function_output_iterator(
                        [&](const entry &found) { out.push_back(found.second); }));
    }
};

// Reads a line from left to right.
class reader
{
  public:
    explicit reader(const std::string &line) : at(line.c_str())
    {
    }

    bool skips(const std::string &text)
    {
        bool is_next = text.compare(0, text.size(), at, strnlen(at, text.size())) == 0;
        at += is_next ? text.size() : 0;
        return is_next;
    }

    double number_after(const std::string &text)
    {
        require(skips(text));
        return number();
    }

    double number()
    {
        char *end = nullptr;
        double value = std::strtod(at, &end);
        require(end != at);
        at = end;
        return value;
    }

    std::string text_before(char quote)
    {
        const char *start = at;
        at = strchrnul(at, quote);
        require(*at == quote);
        return {start, at++};
    }

    void finish(const std::string &text)
    {
        require(skips(text) && *at == '\0');
    }

    static void require(bool fits)
    {
        if (!fits) {
            throw std::runtime_error("the line does not fit this layout");
        }
    }

  private:
    const char *at;
};

class boxes
{
    using space = trees<4>;
    using axes = std::array<size_t, 4>;
    std::map<axes, std::vector<space::entry>> entries;
    std::vector<std::pair<axes, space::tree>> forest;

    static space::point point_of(const std::array<float, 4> &coordinates)
    {
        space::point point;
        point.set<0>(coordinates[0]);
        point.set<1>(coordinates[1]);
        point.set<2>(coordinates[2]);
        point.set<3>(coordinates[3]);
        return point;
    }

  public:
    using event = std::array<float, 8>;

    void add_filter(reader line, uint32_t id)
    {
        axes used;
        std::array<float, 4> low;
        std::array<float, 4> high;
        for (size_t i = 0; i < used.size(); i++) {
            used[i] = static_cast<size_t>(line.number_after(i == 0 ? "a" : " AND a"));
            reader::require(used[i] < event().size());
            low[i] = static_cast<float>(line.number_after(" BETWEEN "));
            high[i] = static_cast<float>(line.number_after(" AND "));
        }
        line.finish("");
        entries[used].push_back({{point_of(low), point_of(high)}, id});
    }

    static event read_event(reader line)
    {
        event values;
        for (size_t i = 0; i < values.size(); i++) {
            std::string key = (i == 0 ? "{\"a" : ",\"a") + std::to_string(i) + "\":";
            values[i] = static_cast<float>(line.number_after(key));
        }
        line.finish("}");
        return values;
    }

    void load()
    {
        for (const auto &[used, list] : entries) {
            forest.emplace_back(used, space::tree(list));
        }
    }

    void match(const event &values, ids &out) const
    {
        for (const auto &[on, tree] : forest) {
            space::stab(
                tree, point_of({values[on[0]], values[on[1]], values[on[2]], values[on[3]]}), out);
        }
    }
};

class ticker
{
    using space = trees<3>;
    static constexpr float size_max = 1000;
    std::unordered_map<std::string, std::vector<space::entry>> entries;
    std::unordered_map<std::string, space::tree> forest;
    std::map<std::string, float> venues{{"BATS", 0}, {"IEXG", 1}, {"XNAS", 2}, {"XNYS", 3}};

    static float cents(double price)
    {
        return static_cast<float>(std::round(100 * price));
    }

  public:
    using event = std::pair<std::string, space::point>;

    void add_filter(reader line, uint32_t id)
    {
        reader::require(line.skips("symbol = '"));
        std::string symbol = line.text_before('\'');
        space::point low(cents(line.number_after(" AND price >= ")), 0, 0);
        space::point high(cents(line.number_after(" AND price < ")) - 1, size_max, 3);
        if (line.skips(" AND size > ")) {
            low.set<1>(static_cast<float>(line.number() + 1));
        }
        if (line.skips(" AND venue = '")) {
            low.set<2>(venues.at(line.text_before('\'')));
            high.set<2>(low.get<2>());
        }
        line.finish("");
        entries[symbol].push_back({{low, high}, id});
    }

    event read_event(reader line) const
    {
        reader::require(line.skips("{\"symbol\":\""));
        std::string symbol = line.text_before('"');
        float price = cents(line.number_after(",\"price\":"));
        auto size = static_cast<float>(line.number_after(",\"size\":"));
        reader::require(line.skips(",\"venue\":\""));
        float venue = venues.at(line.text_before('"'));
        line.finish("}");
        return {symbol, {price, size, venue}};
    }

    void load()
    {
        for (const auto &[symbol, list] : entries) {
            forest.emplace(symbol, space::tree(list));
        }
    }

    void match(const event &trade, ids &out) const
    {
        auto found = forest.find(trade.first);
        if (found != forest.end()) {
            space::stab(found->second, trade.second, out);
        }
    }
};

template <typename Take> void read_lines(const std::string &path, Take take)
{
    std::ifstream file(path);
    uint32_t count = 0;
    for (std::string line; std::getline(file, line); count++) {
        try {
            take(reader(line), count);
        } catch (const std::exception &error) {
            throw std::runtime_error(path + ":" + std::to_string(count + 1) + ": " + error.what());
        }
    }
    if (count == 0) {
        throw std::runtime_error(path + " is missing or empty");
    }
}

template <typename Layout> void measure(const std::string &folder)
{
    Layout layout;
    std::vector<typename Layout::event> events;
    read_lines(folder + "/events.jsonl",
               [&](reader line, uint32_t) { events.push_back(layout.read_event(line)); });
    read_lines(folder + "/filters.txt",
               [&](reader line, uint32_t id) { layout.add_filter(line, id); });
    layout.load();

    ids out;
    size_t matches = 0;
    double best_s = INFINITY;
    for (int pass = 0; pass < 3; pass++) {
        std::clock_t start = std::clock();
        matches = 0;
        for (const auto &event : events) {
            out.clear();
            layout.match(event, out);
            matches += out.size();
        }
        best_s = std::min(best_s, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    std::printf("{\"matches\": %zu, \"ns_per_event\": %.1f}\n", matches,
                1e9 * best_s / static_cast<double>(events.size()));
}

} // namespace

int main(int count, char **arguments)
{
    try {
        std::string layout = count == 3 ? arguments[1] : "";
        if (layout == "boxes") {
            measure<boxes>(arguments[2]);
        } else if (layout == "ticker") {
            measure<ticker>(arguments[2]);
        } else {
            throw std::runtime_error("it takes boxes or ticker, and a workload's folder");
        }
    } catch (const std::exception &error) {
        std::fprintf(stderr, "seula-bench-rtree: %s\n", error.what());
        return 2;
    }
}
