"""The tuned constants that choose the answer. Prices are in nats: minus the log of a chance."""

# Before the data, a constant may have either sign and any size over some decades: this is the width
# of that range in its logarithm. Each constant costs the log of this over its relative error.
CONSTANT_RANGE = 8.0

# A standard model's rates, widths and exponents have a known sign and a usual size, so their range
# is only this. Its centres and thresholds lie within so many times the input's range. A bare power
# law's exponent gets no such discount, or it would seldom be snapped to 3/2.
STANDARD_RANGE = 2.0

# A constant that came out near zero could have been large enough to explain the target. So its
# range is at least the change that would move the prediction by this many of the target's spreads.
LEAST_RANGE = 3.0

# A search tries a million forms, most of them unlike any in the corpus, and the statistics of pairs
# of tokens are too kind to those. Simple numbers, too, lie densely. So the prior's nats count for
# this much more.
PRIOR_WEIGHT = 1.3

# A table's units are seldom those in which a constant that carries a unit is 1 or a whole number.
# A form that needs that pays this, once, so such a constant is snapped only if its digits prove it.
UNITS_NATS = 4.0

# A sinusoid has a frequency for every wiggle, and a piece of one mimics any bend. It pays this.
SINUSOID_NATS = 3.0

# A jump may stand in any gap between the rows, which no slope tells the Occam factor. It pays this.
JUMP_NATS = 4.0

# A law seldom drowns in its noise. A form pays this times the share that it leaves unexplained.
UNEXPLAINED_NATS = 5.0

# Some laws do have poles, so one between the rows is not barred. It pays this, and as much again
# for each hundred rows.
POLE_NATS = 10.0

# A form whose constants have run away or are undetermined pays this. So its limit takes its place,
# unless no formula can write that.
DEGENERATE_NATS = 10.0

# Most scatter is absolute. Each thing more that a model of the noise assumes costs this.
NOISE_NATS = 1.5

# Letting a constant vary by group adds a width to estimate, and costs this beside its values.
VARYING_NATS = 2.0

# With counts, the user's formula is the probability or the rate. Inside a link it pays this.
LINK_NATS = 8.0

# A model that most fields try first is this many times as likely as another of the catalogue.
STAPLE_ODDS = 16.0
# With nothing known of the columns, a model of one field has these odds against a general shape.
FOREIGN_ODDS = 0.25
# Each column that is what a model takes multiplies that model's odds by the first, among those that
# the context suggests. It multiplies the probability that the law is none of those by the second.
CONTEXT_ODDS = 8.0
CONTEXT_DOUBT = 0.3

# A sum of the catalogue's parts pays the first, and each kind of part its own price. A part of a
# kind that it has already pays only the second, as do a tie and each power in the background.
COMPOSITE_NATS = 4.0
REPEAT_NATS = 2.5
# A quotient of polynomials can follow any smooth curve, and is seldom a law. It pays this for each
# of its parameters.
QUOTIENT_NATS = 4.0

# A formula may leave a smooth pattern, as a share of the target's spread, of up to the ceiling. One
# below the floor is scored as if it were that large, and the noise beside it too.
DISCREPANCY_CEILING = 0.03
DISCREPANCY_FLOOR = 1e-3
# The pattern has an amplitude and a number of features, which cost this.
DISCREPANCY_NATS = 4.0

# Heavy tails and a variance that follows the prediction describe noise. A formula is scored under
# them only while the pattern that it leaves is less than this share of the target's variance.
MOST_PATTERN = 0.02
# On a short table the likelihood alone would let a formula miss a whole peak to save its terms. So
# it pays this times the share that it leaves beyond that limit and the most that noise can be.
MISSED_SIGNAL_NATS = 2000.0

# How the searches read a difference in score. An answer that gains this much has made progress.
PROGRESS_NATS = 2.0
# A form that trails the answer by less is a rival, and is worth refining and keeping.
RIVAL_NATS = 6.0
# Within this, another choice of the parameters that vary by group fits about as well: 1 to 20.
CLOSE_NATS = 3.0
# A fit that trails by more is given up.
HOPELESS_NATS = 25.0

# Far beyond the data, a law that is not among the rivals differs from the answer by about this many
# times the answer's own uncertainty of a measurement, and one range beyond them by half of that.
# It was chosen on measured tables, with the last quarter of their range held out.
DEPARTURE = 17.0

# A curve can pass through as many rows as it has parameters, so a form must leave this many over.
SPARE_ROWS = 2
# Rounding beyond this share of the target's variation is noise, and then no fit is exact.
EXACT_ERROR = 1e-3
