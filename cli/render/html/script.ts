/** The page's filters and copy buttons. It reads the page's own text, so no data is embedded in it. */
export const SCRIPT = String.raw`
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const form = document.querySelector('.filters');
const texts = new WeakMap();
const textOf = (element) => texts.get(element) ?? texts.set(element, element.textContent.toLowerCase()).get(element);
const cards = all('.card').map((card) => ({ card, summary: card.firstElementChild, rows: all('tbody tr', card) }));
const total = cards.reduce((sum, { rows }) => sum + rows.length, 0);

function filter() {
  const { text, cluster, severity, type } = Object.fromEntries(new FormData(form));
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (element, key, wanted) => !wanted || element.dataset[key] === wanted;
  const mentions = (element, wanted) => wanted.every((word) => textOf(element).includes(word));

  for (const item of all('[data-cluster]:not(.card)')) item.hidden = !fits(item, 'cluster', cluster) || !mentions(item, words);
  let shown = 0;
  for (const { card, summary, rows } of cards) {
    // A word that some row has picks those rows. Any other must be in what the card says of them all.
    const inRows = words.filter((word) => rows.some((row) => textOf(row).includes(word)));
    const inSummary = words.filter((word) => !inRows.includes(word));
    const isWanted = fits(card, 'cluster', cluster) && fits(card, 'type', type) && mentions(summary, inSummary);
    for (const row of rows) row.hidden = !(isWanted && fits(row, 'severity', severity) && mentions(row, inRows));
    const count = rows.filter((row) => !row.hidden).length;
    card.hidden = rows.length ? count === 0 : !(isWanted && fits(card, 'severity', severity));
    if (inRows.length && count > 0 && count < rows.length) card.querySelector('details').open = true;
    shown += count;
  }
  for (const section of all('[data-filtered]')) section.hidden = !section.querySelector('[data-cluster]:not([hidden])');
  for (const tile of all('.tile')) tile.ariaPressed = String(tile.value === cluster);
  document.getElementById('no-match').hidden = cards.some(({ card }) => !card.hidden);
  form.querySelector('output').textContent = shown.toLocaleString('en') + ' of ' + total.toLocaleString('en') + ' shown';
}

function clear() {
  for (const field of all('input, select', form)) field.value = '';
  filter();
}

async function copy(button) {
  // Selected too, so that Ctrl-C works where the browser refuses the clipboard.
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = 'Copied';
  } catch {
    button.textContent = 'Selected';
  }
  setTimeout(() => (button.textContent = 'Copy'), 2000);
}

if (form) {
  for (const element of [form, ...all('.command button')]) element.hidden = false;
  for (const tile of all('.tile')) tile.disabled = false;
  form.addEventListener('input', filter);
  form.addEventListener('submit', (event) => event.preventDefault());
  form.addEventListener('reset', clear);
  addEventListener('pageshow', filter);
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target.matches('input, select')) return;
    event.preventDefault();
    form.elements.text.focus();
  });
  addEventListener('click', ({ target }) => {
    const [tile, button, link] = ['.tile', '.command button', 'a.node'].map((selector) => target.closest(selector));
    if (button) copy(button);
    if (link && document.getElementById(link.hash.slice(1))?.hidden) clear();
    if (!tile) return;
    form.elements.cluster.value = form.elements.cluster.value === tile.value ? '' : tile.value;
    filter();
  });
}
`;
