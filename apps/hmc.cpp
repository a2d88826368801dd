#include "chain_folder.hpp"
#include "stop_request.hpp"
#include "subcommand.hpp"

#include <latke/core/random.hpp>
#include <latke/kernels/gauge/autocorrelation.hpp>
#include <latke/kernels/gauge/hmc.hpp>
#include <latke/kernels/gauge/observables.hpp>

namespace latke::app {
namespace {

struct HmcJob {
  std::string out;
  std::string start = "cold";
  std::string integrator = "omelyan4";
  std::optional<int> trajectories;
  std::optional<int> steps;
  std::optional<int> thermalize;
  std::optional<int> save_every = 10;
  std::optional<double> max_time;
  std::string call;
  HmcParameters parameters;
  ActionOptions action;
  InputOptions input;
  CommonOptions common;

  explicit HmcJob(Options& options)
      : call(options.call()), action(options), input(options, Need::required), common(options) {
    std::optional<double> beta;
    std::optional<double> length = 1;
    options.add("--beta", beta, "The coupling", Need::required);
    options.add("--seed", parameters.seed, "Names the chain's random numbers", Need::required);
    options.add_count("--trajectories", trajectories, 1,
                      "The total, so that the same call resumes the chain", Need::required);
    options.add("--out", out, "The chain's folder", Need::required);
    options.add("--start", start, "cold (the default), hot, or a gauge field's file");
    options.add_choice("--integrator", integrator, {"leapfrog", "omelyan2", "omelyan4"},
                       "omelyan4 by default");
    options.add_count("--steps", steps, 1, "In a trajectory; by default enough to accept over 70%");
    options.add("--length", length, "Of a trajectory; 1 by default");
    options.add_count("--thermalize", thermalize, 0,
                      "Trajectories without an accept step; 100 by default, or none from a file");
    options.add_count("--save-every", save_every, 1,
                      "Trajectories between checkpoints; 10 by default");
    options.add_duration("--max-time", max_time, "Save and stop after so many seconds, or H:MM:SS");
    options.parse();
    if (input.lattice.size() != 4) throw UsageError("--lattice: a gauge field needs four extents");
    if (*beta < 0) throw UsageError("--beta must not be negative");
    if (*length <= 0) throw UsageError("--length must be positive");
    if (out.empty()) throw UsageError("--out must name a folder");
    if (steps > Dynamics<double>::max_steps) {
      throw UsageError("--steps is above the limit of ", Dynamics<double>::max_steps);
    }
    parameters = {*beta, parameters.seed, action.action(), integrator_named(integrator), *length};
    if (!thermalize) thermalize = from_file() ? 0 : 100;
  }

  bool from_file() const { return start != "hot" && start != "cold"; }

  /// All that decides the chain.
  std::string chain() const {
    std::vector<std::string> loops;
    for (const LoopTerm& term : parameters.action.terms()) {
      loops.push_back(std::format("{}={:.15}", term.shape, term.coefficient));
    }
    std::ranges::sort(loops);
    return to_json_line({{"lattice", join(input.lattice)},
                         {"beta", parameters.beta},
                         {"action", join(loops, " ")},
                         {"seed", parameters.seed},
                         {"start", start},
                         {"integrator", integrator},
                         {"length", parameters.length},
                         {"steps", parameters.steps},
                         {"thermalize", *thermalize}});
  }
};

class ChainRun {
 public:
  explicit ChainRun(HmcJob& job)
      : job_(job),
        stop_(job.max_time),
        printer_(job.common.printer()),
        lattice_(job.common.geometry(job.input.lattice)) {
    with_folder([&] { done_ = folder_.emplace(job.out).last_checkpoint(); });
    MPI_Bcast(&done_, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }

  void run() {
    settle_parameters();
    Su3Field<double> links = first_links();
    if (done_ < *job_.trajectories) {
      Hmc<double> hmc(std::move(links), job_.parameters);
      begin();
      const int first = done_;
      for (bool stopped = false; done_ < *job_.trajectories && !stopped;) {
        printer_.progress(text("trajectory ", done_, " of ", *job_.trajectories),
                          1.0 * (done_ - first) / (*job_.trajectories - first));
        stopped = advance(hmc);
      }
    }
    if (done_ < *job_.trajectories) {
      printer_.message(
          text("stopped after trajectory ", done_, "; the same call resumes the chain"));
    }
    with_folder([&] { summarise(); });
  }

 private:
  static void with_folder(const std::function<void()>& work) {
    on_first_rank(MPI_COMM_WORLD, work);
  }

  std::string checkpoint() const { return checkpoint_path(job_.out, done_); }

  /// Runs work on the last checkpoint, and says how to go on if that is damaged.
  template <class Work>
  auto on_checkpoint(const Work& work) const {
    try {
      return work(checkpoint());
    } catch (const Error& error) {
      if (!std::string_view(error.what()).starts_with(checkpoint())) throw;
      throw Error(error.what(), "; without this file the chain resumes from the checkpoint before");
    }
  }

  std::string stored_parameters() const {
    std::string stored;
    if (done_ == 0) {
      with_folder([&] { stored = folder_->early_parameters(); });
      broadcast_text(MPI_COMM_WORLD, stored);
      return stored;
    }
    return on_checkpoint([&](const std::string& path) {
      const FileInfo found = inspect(path);
      if (!found.chain || found.chain->trajectory != done_ || found.chain->parameters.empty() ||
          found.site.real_bytes != sizeof(double)) {
        throw Error(path, ": it is not a chain's checkpoint for trajectory ", done_);
      }
      return found.chain->parameters;
    });
  }

  /// A chain keeps its number of steps, whatever the default has become.
  void settle_parameters() {
    const std::string stored = stored_parameters();
    const std::optional<int> steps = job_.steps ? job_.steps : chain_parameter(stored, "steps");
    job_.parameters.steps = steps ? *steps : naming<UsageError>("--length", [&] {
      return default_hmc_steps(job_.parameters, lattice_.volume());
    });
    if (!stored.empty()) naming(job_.out, [&] { require_same_chain(stored, job_.chain()); });
    with_folder([&] { folder_->read_history(); });
  }

  Su3Field<double> first_links() {
    if (done_ == 0 && job_.from_file()) job_.input.gauge_files({job_.start});
    Su3Field<double> links(lattice_);
    if (done_ > 0) {
      on_checkpoint([&](const std::string& path) { load(links, path); });
      const double plaquette = plaquettes(links).mean();
      with_folder([&] {
        if (std::abs(folder_->history().plaquette.back() - plaquette) < 1e-12) return;
        throw Error(checkpoint(), ": its plaquette is not the one in the history");
      });
    } else if (job_.from_file()) {
      job_.input.load_su3(links, job_.start, printer_);
    } else if (job_.start == "hot") {
      fill_haar(links, {job_.parameters.seed});
    } else {
      fill_unit(links);
    }
    return links;
  }

  void begin() {
    with_folder([&] {
      folder_->begin(job_.chain());
      if (!folder_->locked()) {
        printer_.message(
            "warning: this file system has no locks, so keep other runs out of the folder");
      }
    });
    if (done_ > 0) printer_.message(text("resuming after trajectory ", done_));
  }

  /// Runs one trajectory, and returns whether to stop.
  bool advance(Hmc<double>& hmc) {
    const bool thermalizing = ++done_ <= *job_.thermalize;
    const Trajectory result = hmc.run(done_, thermalizing ? Accept::always : Accept::metropolis);
    const Record line{{"trajectory", done_},
                      {"delta_h", result.delta_h},
                      {"accepted", result.accepted},
                      {"plaquette", result.plaquette}};
    with_folder([&] { folder_->append(line); });
    printer_.row(line);
    const bool stop = stop_.made();
    if (stop || done_ % *job_.save_every == 0 || done_ == *job_.trajectories) {
      with_folder([&] { folder_->sync(); });
      save(hmc.links(), checkpoint(),
           {.history = job_.call, .chain = ChainMark{done_, thermalizing, job_.chain()}});
    }
    return stop;
  }

  void summarise() {
    const ChainHistory& history = folder_->history();
    const int skipped = std::min(done_, *job_.thermalize);
    std::vector<double> weights(history.delta_h.begin() + skipped, history.delta_h.end());
    for (double& weight : weights) weight = std::exp(-weight);
    const ChainMean acceptance = chain_mean(std::span(history.accepted).subspan(skipped));
    const ChainMean weight = chain_mean(weights);
    const ChainMean plaquette = chain_mean(std::span(history.plaquette).subspan(skipped));
    printer_.group("summary", {{"trajectories", done_},
                               {"measured", done_ - skipped},
                               {"steps", job_.parameters.steps},
                               {"acceptance", acceptance.mean},
                               {"acceptance_error", acceptance.error},
                               {"exp_minus_delta_h", weight.mean},
                               {"exp_minus_delta_h_error", weight.error},
                               {"plaquette", plaquette.mean},
                               {"plaquette_error", plaquette.error},
                               {"plaquette_tau_int", plaquette.tau_int}});
    if (done_ == skipped)
      printer_.message("the chain is still thermalizing, so it has no means yet");
    if (starts_far_off(std::span(history.plaquette).subspan(skipped))) {
      printer_.message(
          "warning: the plaquette still drifted after --thermalize, which biases its mean");
    }
    if (done_ - skipped >= 10 && acceptance.mean < 0.5) {
      printer_.message(
          "warning: under half of the trajectories were accepted; a chain with more "
          "--steps or a longer --thermalize would do better");
    }
  }

  HmcJob& job_;
  StopRequest stop_;
  Printer printer_;
  Lattice<4> lattice_;
  std::optional<ChainFolder> folder_;  ///< on the first rank
  int done_ = 0;
};

}  // namespace

void hmc(Options& options) {
  HmcJob job(options);
  ChainRun(job).run();
}

}  // namespace latke::app
