import type { GroupKind } from '../../cluster/names.js';
import { isGlob, matchesGlob } from '../../format/glob.js';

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
  /** The entry is only about the finalizer on these kinds. Default: on any. */
  readonly on?: readonly string[];
  /** Who should remove it, as the subject of a sentence. */
  readonly controller: string;
  /** The part of the control plane that this controller runs in, which is also the name of its leader's Lease. */
  readonly controlPlane?: string;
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

export function knownFinalizer(finalizer: string, { kind }: Pick<GroupKind, 'kind'>): KnownFinalizer | undefined {
  return NAMES.find(
    ({ name, isPattern, entry }) =>
      (isPattern ? matchesGlob(name, finalizer) : name === finalizer) && (entry.on?.includes(kind) ?? true),
  )?.entry;
}

/**
 * The finalizer that guards data or other objects, and that this name or pattern stands for. A pattern can also
 * overlap one of the catalogue's in part, so ask again of each name that it matches.
 */
export function guardingFinalizer(pattern: string, holder?: GroupKind): KnownFinalizer | undefined {
  return CATALOGUE.find(
    ({ names, on, stake }) =>
      (on?.some((kind) => matchesGlob(holder?.kind ?? '', kind)) ?? true) &&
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
    controlPlane: 'kube-controller-manager',
    stake: 'data',
    guards: 'the data of a volume that a pod still uses',
    stripping: 'lets the volume be deleted under that pod',
    fix: 'Delete the pods that mount the claim. If there are none, check that kube-controller-manager is running.',
    source: 'kubernetes/kubernetes pkg/volume/util/finalizer.go',
  },
  {
    names: ['kubernetes.io/pv-protection'],
    controller: 'kube-controller-manager',
    controlPlane: 'kube-controller-manager',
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
    controlPlane: 'kube-apiserver',
    stake: 'dependents',
    guards: 'the objects of this kind, until each is deleted',
    stripping: 'strands them in etcd, and they come back if the CRD does',
    fix: 'Free the remaining objects of this kind, and the CRD goes by itself.',
    source: 'kubernetes/apiextensions-apiserver pkg/apis/apiextensions/v1/types.go',
  },
  {
    names: ['foregroundDeletion'],
    controller: 'the garbage collector',
    controlPlane: 'kube-controller-manager',
    stake: 'dependents',
    guards: 'the order of deletion: dependents first',
    stripping: 'lets the owner vanish while its dependents are still there',
    fix: 'Free the dependents. If there are none, check that kube-controller-manager is running.',
    source: 'kubernetes/apimachinery pkg/apis/meta/v1/types.go',
  },
  {
    names: ['orphan'],
    controller: 'the garbage collector',
    controlPlane: 'kube-controller-manager',
    stake: 'dependents',
    guards: 'the dependents, which are meant to outlive this object',
    stripping: 'gets them deleted',
    source: 'kubernetes/apimachinery pkg/apis/meta/v1/types.go',
  },
  {
    names: ['resource.kubernetes.io/delete-protection'],
    controller: 'kube-controller-manager',
    controlPlane: 'kube-controller-manager',
    stake: 'dependents',
    guards: 'a device that is allocated to the claim',
    stripping: 'lets the device be given out while a pod may still use it',
    fix: 'Delete the pods in status.reservedFor. For pods that are gone, the preset dra-reservations frees the claim.',
    source: 'kubernetes/api resource/v1/types.go',
  },
  {
    names: ['batch.kubernetes.io/job-tracking'],
    controller: 'the Job controller',
    controlPlane: 'kube-controller-manager',
    stake: 'bookkeeping',
    guards: "the Job's count of finished pods",
    stripping: 'costs nothing if the Job is gone, but one that still exists may run the work again',
    preset: 'job-pods',
    source: 'kubernetes/api batch/v1/types.go',
  },
  {
    names: ['gateway-exists-finalizer.gateway.networking.k8s.io'],
    controller: "the class's Gateway controller",
    stake: 'dependents',
    guards: 'the Gateways that use the class',
    stripping: 'leaves them without their class',
    fix: 'Delete those Gateways, or move them to another class.',
    source: 'kubernetes-sigs/gateway-api apis/v1/gatewayclass_types.go',
  },

  // Load balancers and machines
  {
    names: ['*.infrastructure.cluster.x-k8s.io', '*.controlplane.cluster.x-k8s.io'],
    controller: 'its Cluster API provider',
    stake: 'leak',
    guards: "a workload cluster's machines, networks or control plane",
    stripping: 'leaks those, which go on being billed',
    source: 'kubernetes-sigs/cluster-api-provider-aws api/v1beta2/awscluster_types.go',
  },
  {
    names: [
      'cluster.cluster.x-k8s.io',
      'machine.cluster.x-k8s.io',
      'machinepool.cluster.x-k8s.io',
      'cluster.x-k8s.io/machine*',
      '*.topology.cluster.x-k8s.io',
    ],
    controller: 'Cluster API',
    stake: 'dependents',
    guards: 'the order in which a workload cluster is drained and torn down',
    stripping: 'lets its parts go in any order, which can leak machines that are still running',
    source: 'kubernetes-sigs/cluster-api api/core/v1beta2/cluster_types.go',
  },
  {
    names: ['finalizers.*.services.k8s.aws/*'],
    controller: 'its ACK controller',
    stake: 'leak',
    guards: 'the AWS resource that this object manages',
    stripping: 'leaks that resource, which goes on being billed',
    source: 'aws-controllers-k8s/s3-controller pkg/resource/bucket/descriptor.go',
  },
  {
    names: ['tigera.io/operator-cleanup', 'operator.tigera.io/*'],
    controller: "Calico's operator",
    stake: 'dependents',
    guards: "the pod network, until Calico's own pods have stopped",
    stripping: 'can remove the network from under pods that need it to stop',
    source: 'tigera/operator pkg/render/finalizers.go',
  },
  {
    names: ['service.kubernetes.io/load-balancer-cleanup'],
    controller: 'the cloud controller manager',
    controlPlane: 'cloud-controller-manager',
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
    names: ['percona.com/delete-*-pvc', 'percona.com/delete-backup', 'percona.com/delete-pitr-chunks'],
    controller: "Percona's operator",
    stake: 'data',
    guards: "a database's volumes or backup, until that data is deleted",
    stripping: 'leaves the data behind, with nothing pointing to it',
    source: 'percona/percona-xtradb-cluster-operator pkg/naming/naming.go',
  },
  {
    names: ['percona.com/delete-*-pods-in-order'],
    controller: "Percona's operator",
    stake: 'leak',
    guards: "the order in which a database's pods stop",
    stripping: 'lets them stop at once, so that the database may need recovery',
    source: 'percona/percona-server-mongodb-operator pkg/naming/naming.go',
  },
  {
    names: ['cnpg.io/delete*'],
    controller: 'CloudNativePG',
    stake: 'data',
    guards: 'a PostgreSQL database, role, publication or subscription, until that is dropped',
    stripping: 'leaves it in PostgreSQL, with nothing pointing to it',
    source: 'cloudnative-pg/cloudnative-pg pkg/utils/finalizers.go',
  },
  {
    names: ['postgres-operator.crunchydata.com/finalizer'],
    controller: "Crunchy's PostgreSQL operator",
    stake: 'data',
    guards: 'the orderly shutdown of a database, and so its data',
    stripping: 'lets its instances be deleted in any order',
    source: 'CrunchyData/postgres-operator internal/controller/postgrescluster/delete.go',
  },
  {
    names: ['database.k8s.mariadb.com/finalizer'],
    controller: "MariaDB's operator",
    stake: 'data',
    guards: 'a database and its data, until that is dropped',
    stripping: 'leaves the database on the server',
    source: 'mariadb-operator/mariadb-operator internal/controller/database_controller_finalizer.go',
  },
  {
    names: ['user.k8s.mariadb.com/finalizer', 'grant.k8s.mariadb.com/finalizer'],
    controller: "MariaDB's operator",
    stake: 'leak',
    guards: 'a database user or grant, until that is dropped',
    stripping: 'leaves that access in place',
    source: 'mariadb-operator/mariadb-operator internal/controller/user_controller_finalizer.go',
  },
  {
    names: ['mysql.oracle.com/cluster', 'mysql.oracle.com/membership'],
    controller: "MySQL's operator",
    stake: 'data',
    guards: "the membership of a replication group, and so the group's data",
    stripping: 'lets a member vanish without leaving the group',
    source: 'mysql/mysql-operator mysqloperator/controller/innodbcluster/cluster_api.py',
  },
  {
    names: ['redisFinalizer', 'redisClusterFinalizer', 'redisReplicationFinalizer'],
    controller: "Opstree's Redis operator",
    stake: 'data',
    guards: "Redis's volumes, until that data is deleted",
    stripping: 'leaves the volumes behind',
    source: 'OT-CONTAINER-KIT/redis-operator internal/k8sutils/finalizer.go',
  },
  {
    names: ['finalizer.clickhouseinstallation.altinity.com'],
    controller: "Altinity's ClickHouse operator",
    stake: 'data',
    guards: "ClickHouse's tables and hosts, until that data is deleted",
    stripping: 'leaves the tables and their volumes behind',
    source: 'Altinity/clickhouse-operator pkg/controller/chi/worker-deleter.go',
  },
  {
    names: ['deletion.finalizers.rabbitmqclusters.rabbitmq.com'],
    controller: "RabbitMQ's cluster operator",
    stake: 'leak',
    guards: "the label that lets a deleted cluster's pods stop at once",
    stripping: 'can leave those pods waiting out their long grace period',
    source: 'rabbitmq/cluster-operator internal/controller/reconcile_finalizer.go',
  },
  {
    names: ['deletion.finalizers.*.rabbitmq.com'],
    controller: "RabbitMQ's topology operator",
    stake: 'leak',
    guards: 'a queue, user or other object in RabbitMQ, until that is deleted',
    stripping: 'leaves it on the broker, with its messages or its access',
    source: 'rabbitmq/messaging-topology-operator internal/controller/utils.go',
  },
  {
    names: ['apps.victoriametrics.com/finalizer'],
    controller: "VictoriaMetrics' operator",
    stake: 'data',
    guards: "a component's objects, and whether its volume outlives it",
    stripping: 'can get a volume deleted that was meant to stay',
    source: 'VictoriaMetrics/operator internal/controller/operator/factory/finalize/vmsingle.go',
  },

  // Secrets and scaling
  {
    names: ['finalizer.keda.sh'],
    controller: 'KEDA',
    stake: 'bookkeeping',
    guards: "KEDA's scaling of a workload",
    stripping: 'leaves the workload at its present number of replicas, which may be zero',
    source: 'kedacore/keda controllers/keda/scaledobject_finalizer.go',
  },
  {
    names: ['secretstore.externalsecrets.io/finalizer'],
    controller: 'External Secrets',
    stake: 'dependents',
    guards: 'the store that PushSecrets still need, to delete what they pushed',
    stripping: 'leaves those secrets in the provider',
    fix: 'Delete the PushSecrets that use this store.',
    source: 'external-secrets/external-secrets pkg/controllers/secretstore/common.go',
  },
  {
    names: ['pushsecret.externalsecrets.io/finalizer', 'generatorstate.externalsecrets.io/finalizer'],
    controller: 'External Secrets',
    stake: 'leak',
    guards: 'a secret that was pushed to a provider or generated there, until that is deleted',
    stripping: 'leaves the secret valid in the provider',
    source: 'external-secrets/external-secrets pkg/controllers/pushsecret/pushsecret_controller.go',
  },
  {
    names: ['externalsecrets.external-secrets.io/*'],
    controller: 'External Secrets',
    stake: 'leak',
    guards: 'the Secrets that were made from this object, until they are deleted',
    stripping: 'can leave those Secrets in the cluster',
    source: 'external-secrets/external-secrets pkg/controllers/externalsecret/externalsecret_controller.go',
  },

  // Delivery and tenancy
  {
    names: ['controller.projectcapsule.dev/finalize'],
    on: ['Tenant'],
    controller: 'Capsule',
    stake: 'dependents',
    guards: "a Tenant's namespaces, until they are gone",
    stripping: 'lets the Tenant vanish, and its namespaces be deleted after it',
    fix: "Free the Tenant's namespaces first.",
    source: 'projectcapsule/capsule internal/controllers/tenant/metadata.go',
  },
  {
    names: ['controller.projectcapsule.dev/finalize', 'capsule.clastix.io/resources'],
    controller: 'Capsule',
    stake: 'leak',
    guards: "what Capsule put into tenants' namespaces, until that is pruned",
    stripping: 'leaves those objects, unmanaged',
    source: 'projectcapsule/capsule pkg/api/meta/finalizers.go',
  },
  {
    names: ['operators.coreos.com/csv-cleanup'],
    controller: 'the Operator Lifecycle Manager',
    stake: 'leak',
    guards: "an operator's cluster-wide RBAC, until that is deleted",
    stripping: 'leaves those grants in place',
    source: 'operator-framework/operator-lifecycle-manager pkg/controller/operators/olm/operator.go',
  },
  {
    names: [
      '*.actions.github.com/*',
      'actions.github.com/cleanup-protection',
      'runner.actions.summerwind.dev',
      'actions.summerwind.dev/*',
    ],
    controller: 'Actions Runner Controller',
    stake: 'leak',
    guards: "runners' registrations with GitHub, and the objects that removing them needs",
    stripping: 'leaves the runners registered',
    source: 'actions/actions-runner-controller controllers/actions.github.com/ephemeralrunner_controller.go',
  },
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
    on: ['ClusterQueue', 'ResourceFlavor', 'AdmissionCheck', 'Topology'],
    controller: 'Kueue',
    stake: 'dependents',
    guards: 'the Workloads or queues that still use it',
    stripping: 'leaves them running on quota that no longer exists',
    fix: 'Let what uses it finish, or delete that.',
    source: 'kubernetes-sigs/kueue apis/kueue/v1beta2/constants.go',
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

const NAMES = CATALOGUE.flatMap((entry) => entry.names.map((name) => ({ name, isPattern: isGlob(name), entry })));
