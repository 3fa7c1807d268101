description: As lvq, with the region from Gaussian search thresholds.
extends: lvq
set:
  image:
    - brain_mask
    - enhance: {kind: butterworth, brightness: 25}
    - median: {size: 5}
    - gaussian_search: {modes: 3, keep: brightest}
    - opening: {radius: 3}
    - subtract
    - combine
