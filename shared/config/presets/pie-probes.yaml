# Frees the probe pods that pie can no longer finalize, because their PieProbe is gone.
name: pie-probes
type: finalizer
risk: >-
  The pod vanishes with its logs, and a running pie keeps its entry in memory until it restarts.

holder: { kind: Pod, labelSelector: pie-probe }
finalizer: pie.topolvm.io/pod
# A PieProbe that comes back makes pods of its own.
confirmAfter: 0s

owner:
  group: pie.topolvm.io
  kind: PieProbe
  name: { cel: 'self.metadata.labels["pie-probe"]' }
