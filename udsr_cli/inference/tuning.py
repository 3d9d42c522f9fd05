"""The tuned constants that choose the answer. Prices are in nats: minus the log of a chance."""

# Before the data, a constant may have either sign and any size over some decades: this is the width
# of that range in its logarithm. Each constant costs the log of this over its relative error.
CONSTANT_RANGE = 8.0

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

# A wave has a frequency for every wiggle, and a piece of one mimics any bend. It pays this more.
WAVE_NATS = 3.0

# A jump may stand in any gap between the rows, which no slope tells the Occam factor. It pays this.
JUMP_NATS = 4.0

# A law seldom drowns in its noise. A form pays this times the share that it leaves unexplained.
UNEXPLAINED_NATS = 5.0

# Some laws do have poles, so one between the rows is not barred. It pays this, and as much again
# for each hundred rows.
POLE_NATS = 10.0

# Most scatter is absolute. Each thing more that a model of the noise assumes costs this.
NOISE_NATS = 1.5

# Letting a constant vary by group adds a width to estimate, and costs this beside its values.
VARYING_NATS = 2.0

# With counts, the user's formula is the probability or the rate. Inside a link it pays this.
LINK_NATS = 8.0

# A model that most fields try first is this many times as likely as another of the catalogue.
STAPLE_ODDS = 16.0

# Smooth residuals are a few features, however many rows trace them. Along one input they count as
# this many rows, and each further input makes room for four times as many.
SMOOTH_ROWS = 16

# A curve can pass through as many rows as it has parameters, so a form must leave this many over.
SPARE_ROWS = 2
# Rounding beyond this share of the target's variation is noise, and then no fit is exact.
EXACT_ERROR = 1e-3
