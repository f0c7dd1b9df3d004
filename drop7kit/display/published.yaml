# Figures of the drop7-bench study (github.com/keshavsaharia/drop7-bench), quoted as it prints them.
#
# An entry has the `settings` under which its figures hold, by the names of a notebook's parameters,
# and the `figures` by subject and name. Ours must match a quoted figure to its last digit, or be
#   {text, within}       no further off than that, or
#   {text, by, reason}   off by exactly that, for a reason that the notebook gives.

audit 02 fixtures:
  settings: {depth: 4, strata: 5, reveal_samples: 1, terminal_utility: -1000000, leaf_weights: {}}
  figures:
    initial: {leaf: "-4,057.5", spread: "217.2", work at d3s5: "38,430"}
    manual:
      {leaf: "-548.87", spread: "2,133.4", work at d3s5: "61,670", work: "1,877,470", bound: "3,134,950"}
    walked: {leaf: "-23,504.1", spread: "9,745.1", work at d3s5: "52,850"}

finding 01:
  settings: &cohort_a {seed_start: 0xa51d0000, games: 64, max_moves: 2000}
  figures:
    d4s5:
      mean score: "321,991.7"
      mean rises: "17.86"
      clears a move: "1.973"
      reveals a move: "1.090"
      share from rises: "94.29%"
      share from waves: "5.71%"
      correlation of score and moves: "0.9995"
      moves for a million: {text: "291.5", within: 7.5}  # it says 284 to 299
    quartile 1: {moves: "44.7", clears a move: "1.471", reveals a move: "0.732"}
    quartile 2: {moves: "70.0", clears a move: "1.812", reveals a move: "0.975"}
    quartile 3: {moves: "99.5", clears a move: "1.989", reveals a move: "1.099"}
    quartile 4: {moves: "162.1", clears a move: "2.147", reveals a move: "1.216"}

other cohorts:
  settings: *cohort_a
  figures:
    d4s5 from 0x3da40000: {mean score: "308,295.578"}
    d4s5 from 0x3e9c0000: {mean score: "400,675.25"}
    d3s5 from 0x3e9c0000: {mean score: "235,071.25"}
    first legal from 0xa51d0000: {mean score: "57,233"}
    lowest column from 0xa51d0000: {mean score: "100,050"}

audit 02 coverage:
  settings: {depth: 4, strata: 5, reveal_samples: 1, sample_size: 20000}
  figures:
    synthetic:
      5 distinct: {text: "62.65%", within: 0.5}
      4 distinct: {text: "33.86%", within: 0.5}
      3 distinct: {text: "3.49%", within: 0.5}

# The audit did not keep these boards, so its figures are shown and not checked.
audit 02 probes:
  figures:
    feature shares:
      rise_pressure: "26.4%"
      direct_potential: "17.3%"
      danger_height_squared: "16.3%"
      height_load: "14.3%"
      solid_cells: "8.5%"
      low_number_height_risk: "5.3%"
      latent_chain_potential: "5.0%"
    leaf scale: {minimum: "-86,080", mean: "-15,393", maximum: "10,067"}
    risk: {spread where none can: "10,924", spread where some can: "862,720"}

audit 02 leading features:
  settings: {leaf_weights: {}, sample_size: 20000}
  figures:
    synthetic: {the first: rise_pressure, of its seven also among our seven: "7"}

audit 06:
  settings: {<<: *cohort_a, reveal_samples: 1, sample_size: 24}
  figures:
    d4s5: {within a move: "34.3%", within a node: "32.9%"}
    d4s7: {within a move: "31.1%", within a node: "30.2%"}

finding 03:
  settings: {horizon: 25, scenarios: 7, seed_start: 0xa51e0000, games: 32, max_moves: 600}
  figures:
    plain d4s5:
      mean score: "339,290.031"
      mean moves: "98.656"
      clears a move: "2.0200"
      reveals a move: "1.1308"
      mean occupancy: "23.4335"
    band 17,000:
      mean score: "292,779.563"
      mean moves: "86.344"
      clears a move: "1.9515"
      reveals a move: "1.0749"
      mean occupancy: "24.0008"
      difference: "-46,510.469"
      bootstrap bound: "-91,924.580"
      wins-ties-losses: 9-4-19
      sign test: "0.0436"
      move difference: "-12.3125"
      move bootstrap bound: "-24.34375"
      opportunities: "2,137"
      alternatives: "12,314"
      passing alternatives: "103"
      vetoes: "68"
      rejected by survivors: "3,732"
      rejected by clears: {text: "7,854", by: 4, reason: exact ties}
      rejected by return: "12,203"
      rejected by band: "720"
    band 7,000:
      mean score: "285,845"
      mean moves: "84.44"
      clears a move: "1.9360"
      reveals a move: "1.0637"
      difference: "-53,445.4"
      bootstrap bound: "-96,039.5"
      wins-ties-losses: 9-5-18
      move difference: "-14.22"
      opportunities: "2,077"
      alternatives: "11,924"
      passing alternatives: "103"
      vetoes: "67"
      rejected by survivors: "3,519"
      rejected by clears: {text: "7,598", by: 4, reason: exact ties}
      rejected by return: "11,808"
      rejected by band: "2,266"

finding 03 diagnostic:
  settings: {horizon: 25, scenarios: 7, diagnostic_seed: 0xa51e3f30, diagnostic_moves: 30}
  figures:
    diagnostic:
      routed decisions: "20"
      alternatives: "120"
      pass survivors: "95"
      pass clears: "33"
      pass return: "0"
      within 7,000: "112"
      ahead: {text: "31", by: 1, reason: an exact tie}
      median ratio: {text: "0.288", by: -0.041, reason: that tie}
      best ratio: "0.638"
    scenarios needed:
      at its median ratio: {text: "51", by: -2, reason: its arithmetic}
      at its best ratio: {text: "16", by: -4, reason: its arithmetic}

finding 04:
  settings: {<<: *cohort_a, depth: 4, strata: 5, reveal_samples: 1}
  figures:
    "-100,000": {mean score: "320,161", mean moves: "92.92", wins-ties-losses: 4-29-31}
    "-300,000": {mean score: "321,652", mean moves: "93.98", wins-ties-losses: 1-62-1}
    "-1,000,000": {mean score: "321,991.7", mean moves: "94.06"}
    "-3,000,000": {mean score: "321,992", mean moves: "94.06", wins-ties-losses: 0-64-0}

# Its documents disagree slightly among themselves about the bootstrap bounds.
finding 05:
  settings: {games: 64, max_moves: 2000}
  figures:
    d2s5 from 0xa51d1000: {mean score: "249,641"}
    d2s7 from 0xa51d1000: {mean score: "265,294", mean moves: "79.48"}
    d3s5 from 0xa51d1000:
      {mean score: "305,051", mean moves: "89.84", clears a move: "1.9638", reveals a move: "1.0861"}
    d3s7 from 0xa51d1000:
      {mean score: "312,327", mean moves: "92.27", clears a move: "1.9849", reveals a move: "1.1001"}
    d4s5 from 0xa51d1000:
      {mean score: "297,327", mean moves: "87.16", clears a move: "1.9489", reveals a move: "1.0697"}
    d4s7 from 0xa51d1000:
      {mean score: "398,498.234", mean moves: "114.66", clears a move: "2.0571", reveals a move: "1.1549"}
    d4s7 − d4s5 from 0xa51d1000:
      {difference: "+101,171", bootstrap bound: {text: "+47,457", within: 1500}, wins-ties-losses: 41-0-23}
    d3s7 − d3s5 from 0xa51d1000:
      {difference: "+7,276", bootstrap bound: {text: "-45,961", within: 1500}, wins-ties-losses: 34-0-30}
    d4s7 − d3s7 from 0xa51d1000:
      {difference: "+86,172", bootstrap bound: {text: "+26,468", within: 1500}, wins-ties-losses: 40-0-24}
    d3s5 − d4s5 from 0xa51d1000:
      {difference: "+7,723", bootstrap bound: {text: "-42,743", within: 1500}, wins-ties-losses: 29-0-35}
    d3s7 − d4s5 from 0xa51d1000:
      {difference: "+14,999", bootstrap bound: {text: "-31,029", within: 1500}, wins-ties-losses: 32-0-32}
    d4s7 − d4s5 from 0xa51d0000:
      {difference: "+71,138", bootstrap bound: {text: "+5,826", within: 1500}, wins-ties-losses: 38-0-26}

finding 05 work:
  settings: {seed_start: 0xa51d1000, games: 64, max_moves: 2000, sample_size: 60}
  figures:
    d2s7: {work: "4,139"}
    d3s5: {work: "54,429"}
    d3s7: {work: "156,834"}
    d4s5: {work: "1,296,034"}
    d4s7: {work: "4,956,614"}

finding 09:
  settings: {study_seed_start: 0xa51d1000, study_games: 64, max_moves: 2000}
  figures:
    d3s7m3:
      {mean score: "337,306", mean moves: "98.70", difference: "+24,980", bootstrap bound: "-23,451", wins-ties-losses: 32-0-32}
    d3s7m6:
      {mean score: "376,442", mean moves: "109.45", difference: "+64,116", bootstrap bound: "+7,475", wins-ties-losses: 36-0-28}
    d4s7m2:
      {mean score: "356,548", mean moves: "103.64", difference: "-41,950", bootstrap bound: "-100,137", wins-ties-losses: 28-0-36}

finding 15:
  settings: {study_seed_start: 0xa51d1000, study_games: 64, max_moves: 2000}
  figures:
    d5s5:
      {mean score: "288,704", mean moves: "84.69", difference: "-8,624", bootstrap bound: "-55,134", wins-ties-losses: 33-0-31}
    d5s7:
      {mean score: "411,874", mean moves: "117.97", difference: "+23,367", bootstrap bound: "-83,046", wins-ties-losses: 17-0-15}

terminal veto:
  settings: {fitting_seed_start: 0x3d6e4000, max_moves: 1000}
  figures:
    fitting games: {against the plain search: trailed, the gate: failed}

# Its strongest policy, a leaf of lookup tables. The time is its own machine's, and rough.
lookup tables:
  figures:
    depth 1: {mean score: "293,770"}
    d3s7: {mean score: "489,321"}
    d4s7: {mean score: "535,153", milliseconds: "1,000"}
