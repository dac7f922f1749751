// Builds the page from the captures that the file holds.

// In the order of the page. `build(data, capture)` gets what the C section with that key described, unless that is
// null, and returns elements.
const SECTIONS = [
    {key: 'summary', build: summarySection},
    {key: 'owners', build: verdictSection},
    {key: 'summary', build: warningsSection},
    {key: 'owners', build: ownersSection},
    {key: 'summary', build: headline},
    {key: 'budgets', build: budgetsSection},
    {key: 'timeline', build: timelineSection},
    {key: 'growth', build: growthSection},
    {key: 'peaks', build: peaksSection},
    {key: 'summary', build: totalsSection},
    {key: 'flame', build: flameSection},
    {key: 'sheets', build: statTablesSection},
    {key: 'stats', build: statsSection},
];

// With memory and tables both, the page is long.
function contents(part) {
    return el('nav', {class: 'facts'}, [...part.querySelectorAll('.card')].map((section, i) => {
        section.id = `${part.id}-${i + 1}`;
        return el('a', {href: `#${section.id}`}, section.querySelector('h2').firstChild.textContent);
    }));
}

function capturePart(capture, index) {
    const part = el('article', {id: `capture-${index + 1}`},
                    SECTIONS.map(({key, build}) => capture.data[key] && build(capture.data[key], capture)));
    if (capture.trackers.length > 0 && capture.data.sheets.sheets.length > 0)
        part.querySelector('.headline').after(contents(part));
    return part;
}

const captures = [...document.querySelectorAll('script[type="application/json"]')].map(
    ({textContent}) => new Capture(JSON.parse(textContent)));
document.title = `${reportKind(captures[0].data.summary)}: ${[...new Set(captures.map(({data}) => captureTitle(data.summary)))].join(', ')}`;
replace(document.querySelector('main'), captures.length > 1 && overview(captures), captures.map(capturePart));
