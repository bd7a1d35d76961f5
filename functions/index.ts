import { http } from '@google-cloud/functions-framework';
import { keepHeapSmall } from '../shared/heap.js';
import { admin } from './admin.js';
import { audit } from './audit.js';
import { reconcile } from './reconcile.js';
import { scan } from './scan.js';
import { sweep } from './sweep.js';
import { unblock } from './unblock.js';
import { watch } from './watch.js';

keepHeapSmall();

http('reconcile', reconcile);
http('sweep', sweep);
http('scan', scan);
http('admin', admin);
http('audit', audit);
http('watch', watch);
http('unblock', unblock);
