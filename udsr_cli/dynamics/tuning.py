"""What a system pays beyond the prices of `udsr_cli/tuning.py`, in nats."""

# A system that needs process noise between its measurements pays this.
PROCESS_NOISE_NATS = 12.0

# On one trajectory a function of time can stand in for any term. It pays this, in each equation.
TIME_NATS = 10.0

# A rate is mostly a sum of products of one or two states, as mass action gives. A product pays this
# by its degree, beside the choice among the products of its degree.
DEGREE_NATS = (2.3, 0.7, 1.2, 3.0)
HIGHER_NATS = 2.0  # for each degree beyond
# A system that is the same when every state changes sign has only odd degrees, so that the third is
# priced as the second, and the fifth as the third. It pays this.
ODD_NATS = 1.6

TERM_NATS = 0.7  # for each term of such a sum, and all that a state pays in its own equation
HELD_NATS = 1.5  # more, if its coefficient is held at a simple number

# A state may be an angle. Such a factor pays this more, for each state under its sine or cosine.
ANGLE_NATS = 3.0
PERIODIC_NATS = 0.7  # instead, after the first, for a state that appears in no other way

# Most states are no angles, and a piece of a sine mimics any bend. A system with one pays this.
RADIAN_NATS = 4.0

# A product that saturates in one state, as x*y/(K + x) does, pays this more.
SATURATION_NATS = 4.0
STEEPNESS_NATS = 1.5  # more, for a Hill term or a logistic one

# An equation that is an earlier one with the states relabelled pays this instead of its terms.
TWIN_NATS = 2.5

# One coefficient on one term in two equations is a flow between states. On different terms it is
# mostly chance, and each further term pays this.
COINCIDENCE_NATS = 3.0

# An amount cannot be lost once it is gone. The equation of a state that is never negative pays this
# if it has a loss that does not depend on that state.
OVERDRAFT_NATS = 3.0

# The corpus of the prior holds solutions, and not rates. What it prices pays this more.
CURVE_NATS = 3.0

# A term acts through the whole path, so one that explains this share of the states' spread is
# already large. It sets the least range of a constant, as the target's spread does in a table.
LARGE_EFFECT = 0.1
