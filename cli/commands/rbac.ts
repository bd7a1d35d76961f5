import { type Command, Option } from 'commander';
import { Document, isScalar, visit } from 'yaml';
import { rbacForScan } from '../../shared/scan/role.js';
import { rbacFor } from '../../shared/tools/rbac.js';
import { printable } from '../../shared/wording.js';
import { command, type Flags, once, repeatable } from '../flags.js';
import { complain, print, printJson } from '../render/terminal.js';
import { inSession } from '../session.js';

export function rbacCommand(): Command {
  return command('rbac', 'Print the least RBAC that the rules need in this cluster', ['journal'], ['yaml', 'json'])
    .requiredOption(
      '--user <name>',
      'whom to grant it to (repeatable); a ServiceAccount is system:serviceaccount:NAMESPACE:NAME',
      repeatable,
    )
    .option(
      '--name <name>',
      'of the roles and bindings (default: kube-reclaim, plus -read-only, -restore or -scan)',
      once,
    )
    .option('--read-only', 'only what a dry run needs')
    .option('--leader-elect', 'also the Lease that watch --leader-elect needs')
    .addOption(
      new Option('--restore', 'what reclaim restore needs, instead of a sweep').conflicts([
        'readOnly',
        'leaderElect',
        'scan',
        'withSecrets',
      ]),
    )
    .addOption(new Option('--scan', 'what reclaim scan needs, instead of the rules').conflicts(['preset', 'rule']))
    .addOption(new Option('--with-secrets', 'with --scan: grant Secrets too').implies({ scan: true }))
    .examples([
      ['Let an identity scan', 'reclaim rbac --user auditor --scan | kubectl apply -f -'],
      ['Let an identity do dry runs', 'reclaim rbac --user reclaimer --read-only | kubectl apply -f -'],
      ['Let someone undo releases', 'reclaim rbac --user on-call --restore | kubectl apply -f -'],
      ['Let it release too', 'reclaim rbac --user reclaimer --config reclaim.yaml --cluster prod | kubectl apply -f -'],
    ])
    .action(
      (
        flags: Flags & {
          user: string[];
          readOnly?: boolean;
          leaderElect?: true;
          name?: string;
          restore?: true;
          scan?: true;
          withSecrets?: true;
        },
      ) =>
        inSession(flags, async ({ runtime, scope, signal }) => {
          const options = { users: flags.user, name: flags.name, leaderElect: flags.leaderElect, signal };
          const { objects, notes } = await (flags.scan
            ? rbacForScan(runtime, { ...options, cluster: scope.cluster, withSecrets: flags.withSecrets ?? false })
            : rbacFor(runtime, scope, { ...options, readOnly: flags.readOnly ?? false, restore: flags.restore }));
          if (flags.output === 'json') {
            printJson({ apiVersion: 'v1', kind: 'List', items: objects });
            for (const text of notes) complain('warning', text);
          } else print([...notes.map((text) => `# ${printable(text)}`), objects.map(toYaml).join('\n---\n')]);
          return true;
        }),
    );
}

/** With lists of words on one line, as RBAC is usually written. */
function toYaml(object: object): string {
  const document = new Document(object, { version: '1.1' });
  visit(document, { Seq: (_key, list) => void (list.flow = list.items.every(isScalar)) });
  return document.toString({ flowCollectionPadding: false, directives: false }).trimEnd();
}
