"""The default coefficients of the state equations. Each row gives the reasons for its signs.

The sizes in W let one strong message carry a value across a dial of the guidance (processors/context/manner.py). The
return rates in L are quick to match, so a value is back within a few calm messages and an ordinary day never nears 0
or 10. A feature that is held at 1 settles a marker at B/R, and moves a state value by (W + U·B/R)/L.
"""

# fmt: off
#    tone  conflict  uncertainty  support  risk
B = (
    (0.5,  -0.2,  0.1,  0.0,  0.0),  # dopamine: praise rewards and a puzzle interests; a quarrel spoils both
    (0.3,  -0.3,  0.0,  0.0, -0.1),  # serotonin: friendly talk steadies; conflict and danger unsettle
    (0.0,   1.0,  0.1,  0.1,  1.2),  # adrenaline: whatever needs attention now
    (-0.1,  0.6,  0.05, 0.1,  0.4),  # cortisol: strain builds up, and kindness eases it
    (0.1,   0.0,  0.0,  1.6,  0.0),  # endorphin: closeness, from warmth or from being needed
)
#    Adrenaline passes fastest, and cortisol and serotonin linger.
R = (0.25, 0.15, 0.4, 0.15, 0.22)

#    tone  conflict  uncertainty  support  risk
W = (
    (1.7,  -0.7,  0.0,  -0.1, -0.2),  # valence follows tone; hostility, pain and danger lower it
    (0.2,   0.8,  0.2,   0.3,  0.8),  # activation rises with anything that is at stake
    (0.45, -0.1, -0.8,   0.0, -0.2),  # confidence falls with an unclear, contested or dangerous request
    (-0.2,  1.8,  0.05,  0.05, 1.7),  # tension rises with conflict and risk, and kindness relaxes it
    (0.3,  -1.1,  0.05,  2.5,  0.0),  # empathy answers need; hostility makes the bot more formal
    (0.45, -1.2,  0.2,   1.5, -1.5),  # initiative rises where help is wanted, and falls with conflict and risk
)
#    dopamine  serotonin  adrenaline  cortisol  endorphin
U = (
    (0.05,  0.04,  0.0,  -0.04,  0.02),  # valence: reward, calm and closeness lift it; strain lowers it
    (0.04, -0.02,  0.1,   0.0,   0.0),   # activation: reward and alarm rouse; calm quiets
    (0.02,  0.02,  0.0,  -0.04,  0.0),   # confidence: success and calm build it; strain wears it
    (0.0,  -0.03,  0.06,  0.08, -0.02),  # tension: alarm and strain hold it up; calm and closeness release it
    (0.0,   0.02,  0.0,  -0.02,  0.03),  # empathy: closeness and calm widen it; strain narrows it
    (0.04,  0.0,   0.0,  -0.04,  0.0),   # initiative: reward invites more; strain withdraws
)
#    Tension lasts the longest.
L = (0.55, 0.4, 0.55, 0.4, 0.55, 0.55)
#    Neutral, fairly sure of itself, relaxed, and a little slow to volunteer.
S0 = (5.0, 5.0, 6.0, 2.0, 5.0, 4.0)
# fmt: on
