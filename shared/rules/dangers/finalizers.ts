import { matchesGlob } from '../../format/glob.js';

/**
 * What is at stake if a finalizer is stripped. A rule is suggested only for the last two.
 * - `data`: stored data, or the access to it.
 * - `dependents`: other objects in the cluster, which Kubernetes itself is waiting for.
 * - `leak`: something is left running, and perhaps billed, with nothing to track it.
 * - `bookkeeping`: a controller's own counts.
 */
export type Stake = 'data' | 'dependents' | 'leak' | 'bookkeeping';

export interface KnownFinalizer {
  /** `*` stands for any run of characters. */
  readonly names: readonly string[];
  /** Who should remove it, as the subject of a sentence. */
  readonly controller: string;
  readonly stake: Stake;
  /** Completes "It guards …". */
  readonly guards: string;
  /** Completes "Stripping it …". */
  readonly stripping: string;
  /** What to do, where that isn't to get the controller running. */
  readonly fix?: string;
  /** The preset that removes it once its owner is gone. */
  readonly preset?: string;
  /** The repository, and the file in it, that defines the name or shows what it guards. */
  readonly source: string;
}

export function knownFinalizer(finalizer: string): KnownFinalizer | undefined {
  return CATALOGUE.find(({ names }) => names.some((pattern) => matchesGlob(pattern, finalizer)));
}

/**
 * The finalizer that guards data or other objects, and that this name or pattern stands for. A pattern can also
 * overlap one of the catalogue's in part, so ask again of each name that it matches.
 */
export function guardingFinalizer(pattern: string): KnownFinalizer | undefined {
  return CATALOGUE.find(
    ({ names, stake }) =>
      stake !== 'leak' &&
      stake !== 'bookkeeping' &&
      names.some((name) => matchesGlob(name, pattern) || matchesGlob(pattern, name)),
  );
}

export const CATALOGUE: readonly KnownFinalizer[] = [
  // Kubernetes
  {
    names: ['kubernetes.io/pvc-protection'],
    controller: 'kube-controller-manager',
    stake: 'data',
    guards: 'the data of a volume that a pod still uses',
    stripping: 'lets the volume be deleted under that pod',
    fix: 'Delete the pods that mount the claim. If there are none, check that kube-controller-manager is running.',
    source: 'kubernetes/kubernetes pkg/volume/util/finalizer.go',
  },
  {
    names: ['kubernetes.io/pv-protection'],
    controller: 'kube-controller-manager',
    stake: 'data',
    guards: 'the data of a volume that is bound to a claim',
    stripping: 'cuts the claim off from its data',
    fix: 'The volume goes once its claim is deleted. If the data is still needed, copy it first.',
    source: 'kubernetes/kubernetes pkg/volume/util/finalizer.go',
  },
  {
    names: ['kubernetes.io/pv-controller', 'external-provisioner.volume.kubernetes.io/finalizer'],
    controller: "the volume's provisioner",
    stake: 'data',
    guards: 'the disk behind the volume, until that is deleted',
    stripping: 'leaves the disk and its data in the storage system, with nothing pointing to it',
    source: 'kubernetes/component-helpers storage/volume/pv_helpers.go',
  },
  {
    names: ['external-attacher/*'],
    controller: "the CSI driver's attacher",
    stake: 'data',
    guards: 'the data of a disk that is attached to a machine',
    stripping: 'skips the detach, so that a second node may be given a disk that the first still writes to',
    source: 'kubernetes-csi/external-attacher pkg/controller/util.go',
  },
  {
    names: ['snapshot.storage.kubernetes.io/*', 'groupsnapshot.storage.kubernetes.io/*'],
    controller: 'the CSI snapshot controller',
    stake: 'data',
    guards: 'the data of a snapshot, or of a volume that is being copied to or from one',
    stripping: 'breaks a copy in progress, or strands the snapshot in the storage system',
    source: 'kubernetes-csi/external-snapshotter pkg/utils/util.go',
  },
  {
    names: ['customresourcecleanup.apiextensions.k8s.io'],
    controller: 'the API server',
    stake: 'dependents',
    guards: 'the objects of this kind, until each is deleted',
    stripping: 'strands them in etcd, and they come back if the CRD does',
    fix: 'Free the remaining objects of this kind, and the CRD goes by itself.',
    source: 'kubernetes/apiextensions-apiserver pkg/apis/apiextensions/v1/types.go',
  },
  {
    names: ['foregroundDeletion'],
    controller: 'the garbage collector',
    stake: 'dependents',
    guards: 'the order of deletion: dependents first',
    stripping: 'lets the owner vanish while its dependents are still there',
    fix: 'Free the dependents. If there are none, check that kube-controller-manager is running.',
    source: 'kubernetes/apimachinery pkg/apis/meta/v1/types.go',
  },
  {
    names: ['orphan'],
    controller: 'the garbage collector',
    stake: 'dependents',
    guards: 'the dependents, which are meant to outlive this object',
    stripping: 'gets them deleted',
    source: 'kubernetes/apimachinery pkg/apis/meta/v1/types.go',
  },
  {
    names: ['resource.kubernetes.io/delete-protection'],
    controller: 'kube-controller-manager',
    stake: 'dependents',
    guards: 'a device that is allocated to the claim',
    stripping: 'lets the device be given out while a pod may still use it',
    fix: 'Delete the pods in status.reservedFor. For pods that are gone, the preset dra-reservations frees the claim.',
    source: 'kubernetes/api resource/v1/types.go',
  },
  {
    names: ['batch.kubernetes.io/job-tracking'],
    controller: 'the Job controller',
    stake: 'bookkeeping',
    guards: "the Job's count of finished pods",
    stripping: 'costs nothing if the Job is gone, but one that still exists may run the work again',
    preset: 'job-pods',
    source: 'kubernetes/api batch/v1/types.go',
  },

  // Load balancers and machines
  {
    names: ['service.kubernetes.io/load-balancer-cleanup'],
    controller: 'the cloud controller manager',
    stake: 'leak',
    guards: 'a cloud load balancer',
    stripping: 'leaks the load balancer, which goes on being billed',
    source: 'kubernetes/cloud-provider service/helpers/helper.go',
  },
  {
    names: ['networking.gke.io/ingress-finalizer*', 'gke.networking.io/l4-*'],
    controller: "GKE's load balancer controller",
    stake: 'leak',
    guards: 'a Google Cloud load balancer',
    stripping: 'leaks the load balancer, which goes on being billed',
    source: 'kubernetes/ingress-gce pkg/utils/common/finalizer.go',
  },
  {
    names: ['networking.gke.io/neg-finalizer'],
    controller: "GKE's NEG controller",
    stake: 'leak',
    guards: 'network endpoint groups in Google Cloud',
    stripping: 'leaks those groups',
    source: 'kubernetes/ingress-gce pkg/utils/common/finalizer.go',
  },
  {
    names: [
      'ingress.k8s.aws/resources',
      'service.k8s.aws/resources',
      'group.ingress.k8s.aws/*',
      'gateway.k8s.aws/alb',
      'gateway.k8s.aws/nlb',
    ],
    controller: 'the AWS Load Balancer Controller',
    stake: 'leak',
    guards: 'an AWS load balancer',
    stripping: 'leaks the load balancer, which goes on being billed, and its security groups',
    source: 'kubernetes-sigs/aws-load-balancer-controller pkg/shared_constants/finalizers.go',
  },
  {
    names: ['elbv2.k8s.aws/resources'],
    controller: 'the AWS Load Balancer Controller',
    stake: 'leak',
    guards: "the targets of an AWS load balancer's target group",
    stripping: 'leaves the targets registered, and their security group rules open',
    source: 'kubernetes-sigs/aws-load-balancer-controller controllers/elbv2/targetgroupbinding_controller.go',
  },
  {
    names: ['karpenter.sh/termination'],
    controller: 'Karpenter',
    stake: 'leak',
    guards: 'a cloud instance, until it is drained and terminated',
    stripping: 'can leave the instance running and billed',
    source: 'kubernetes-sigs/karpenter pkg/apis/v1/labels.go',
  },
  {
    names: ['finalizer.managedresource.crossplane.io'],
    controller: 'its Crossplane provider',
    stake: 'leak',
    guards: 'the cloud resource that this object manages',
    stripping: 'leaks that resource, which goes on being billed',
    source: 'crossplane/crossplane-runtime pkg/reconciler/managed/reconciler.go',
  },
  {
    names: ['cnrm.cloud.google.com/finalizer', 'cnrm.cloud.google.com/deletion-defender'],
    controller: 'Config Connector',
    stake: 'leak',
    guards: 'the Google Cloud resource that this object manages',
    stripping: 'leaks that resource, which goes on being billed',
    source: 'GoogleCloudPlatform/k8s-config-connector pkg/k8s/constants.go',
  },
  {
    names: ['in-use.crossplane.io'],
    controller: 'its Crossplane provider',
    stake: 'dependents',
    guards: 'the credentials that managed resources still use',
    stripping: 'leaves them unable to delete their cloud resources',
    fix: 'Delete the managed resources that use this ProviderConfig, or point them to another.',
    source: 'crossplane/crossplane-runtime pkg/reconciler/providerconfig/reconciler.go',
  },

  // Storage and messaging
  {
    names: ['ceph.rook.io/disaster-protection'],
    controller: 'the Rook operator',
    stake: 'data',
    guards: "the keys and addresses of Ceph's monitors, and so all of its data, against an accidental deletion",
    stripping: 'can make that data unreachable',
    fix: 'If the deletion was an accident, back the object up now. Otherwise Rook removes it with the CephCluster.',
    source: 'rook/rook pkg/operator/ceph/controller/cluster_info.go',
  },
  {
    names: ['*.ceph.rook.io'],
    controller: 'the Rook operator',
    stake: 'data',
    guards: 'a Ceph cluster, pool or store, and the data in it',
    stripping: 'can take the storage away from volumes that are still mounted',
    source: 'rook/rook pkg/operator/ceph/controller/finalizer.go',
  },
  {
    names: ['longhorn.io'],
    controller: 'longhorn-manager',
    stake: 'data',
    guards: "Longhorn's volumes, and the data of their replicas",
    stripping: 'leaves replicas on the nodes, with nothing pointing to them',
    source: 'longhorn/longhorn-manager datastore/longhorn.go',
  },
  {
    names: ['finalizer.kafkatopics.kafka.banzaicloud.io'],
    controller: 'Koperator',
    stake: 'data',
    guards: 'a Kafka topic and its data, until that is deleted',
    stripping: 'leaves the topic and its messages on the brokers',
    source: 'banzaicloud/koperator controllers/kafkatopic_controller.go',
  },
  {
    names: ['strimzi.io/topic-operator'],
    controller: "Strimzi's topic operator",
    stake: 'data',
    guards: 'a Kafka topic and its data, until that is deleted',
    stripping: 'leaves the topic and its messages on the brokers',
    source:
      'strimzi/strimzi-kafka-operator topic-operator/src/main/java/io/strimzi/operator/topic/KubernetesHandler.java',
  },
  {
    names: ['percona.com/delete-*-pvc', 'percona.com/delete-backup'],
    controller: "Percona's operator",
    stake: 'data',
    guards: "a database's volumes or backup, until that data is deleted",
    stripping: 'leaves the data behind, with nothing pointing to it',
    source: 'percona/percona-xtradb-cluster-operator pkg/naming/naming.go',
  },

  // Delivery and tenancy
  {
    names: ['finalizers.fluxcd.io'],
    controller: 'Flux',
    stake: 'leak',
    guards: 'what Flux deployed from this object, until that is pruned',
    stripping: 'leaves those objects running, unmanaged',
    source: 'fluxcd/kustomize-controller api/v1/kustomization_types.go',
  },
  {
    names: ['resources-finalizer.argocd.argoproj.io*'],
    controller: "Argo CD's application controller",
    stake: 'leak',
    guards: 'what Argo CD deployed, until that is deleted',
    stripping: 'leaves those workloads running, unmanaged',
    source: 'argoproj/argo-cd pkg/apis/application/v1alpha1/application_defaults.go',
  },
  {
    names: ['pre-delete-finalizer.argocd.argoproj.io*', 'post-delete-finalizer.argocd.argoproj.io*'],
    controller: "Argo CD's application controller",
    stake: 'leak',
    guards: "the Application's deletion hooks",
    stripping: 'skips them, and whatever they clean up',
    source: 'argoproj/argo-cd pkg/apis/application/v1alpha1/application_defaults.go',
  },
  {
    names: ['acme.cert-manager.io/finalizer', 'finalizer.acme.cert-manager.io'],
    controller: 'cert-manager',
    stake: 'leak',
    guards: "the clean-up of an ACME challenge's solver",
    stripping: 'leaves the TXT record of a DNS-01 challenge behind',
    source: 'cert-manager/cert-manager pkg/apis/acme/v1/const.go',
  },
  {
    names: ['hnc.x-k8s.io', 'hnc.x-k8s.io/hasSubnamespace'],
    controller: 'HNC',
    stake: 'leak',
    guards: 'subnamespaces, until they are deleted',
    stripping: 'leaves them, and all that runs in them, without their anchor',
    source: 'kubernetes-sigs/hierarchical-namespaces api/v1alpha2/hierarchy_types.go',
  },
  {
    names: ['controller.cattle.io/namespace-auth'],
    controller: 'Rancher',
    stake: 'bookkeeping',
    guards: "the namespace's place in its project's roles",
    stripping: 'can leave its name in those roles',
    source: 'rancher/rancher pkg/controllers/managementuser/rbac/namespace_handler.go',
  },
  {
    names: ['kueue.x-k8s.io/resource-in-use'],
    controller: 'Kueue',
    stake: 'bookkeeping',
    guards: "Kueue's account of the quota that a workload holds",
    stripping: 'frees that quota, although its pods may still run',
    source: 'kubernetes-sigs/kueue apis/kueue/v1beta2/constants.go',
  },
  {
    names: ['kueue.x-k8s.io/managed'],
    controller: 'Kueue',
    stake: 'bookkeeping',
    guards: "Kueue's account of the pods of a workload",
    stripping: 'lets the pod vanish before Kueue has seen how it ended',
    source: 'kubernetes-sigs/kueue pkg/controller/jobs/pod/constants/constants.go',
  },
  {
    names: ['pie.topolvm.io/pod'],
    controller: 'pie',
    stake: 'bookkeeping',
    guards: "a probe pod's entry in pie's memory",
    stripping: 'leaves that entry until pie restarts',
    preset: 'pie-probes',
    source: 'topolvm/pie constants/constants.go',
  },
];
