import { type Log, structuredLog } from '../../shared/log.js';
import { printable } from '../../shared/wording.js';
import { printJson } from './terminal.js';

/** The functions' log lines, with the time that Cloud Run would add. */
export const jsonLog: Log = (severity, message, fields) =>
  structuredLog(severity, message, { time: new Date().toISOString(), ...fields });

/** Findings and problems are the results, and go to standard output. The rest is log. */
export function textLog(output: string): Log {
  return (severity, message, fields) => {
    const time = new Date().toISOString();
    // A sweep's line shows that the process is alive. An event's would only repeat its findings.
    if (fields.event === 'run' && fields.ok && fields.trigger !== 'sweep') return;
    // Among many control planes, a line is of little use without its own.
    const text = printable(typeof fields.cluster === 'string' ? `[${fields.cluster}] ${message}` : message);
    if (fields.event !== 'finding' && fields.event !== 'problem')
      process.stderr.write(`${time} ${severity.toLowerCase()}: ${text}\n`);
    else if (output === 'json') printJson({ time, ...fields }, 0);
    else process.stdout.write(`${time} ${text}\n`);
  };
}
