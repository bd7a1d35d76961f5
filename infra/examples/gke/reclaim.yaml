# A preset is skipped in a cluster that doesn't serve its holder kind.
rules:
  - preset: hnc-quota
  - preset: resource-bundle-state
  - preset: pie-probes
