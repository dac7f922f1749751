// Builds the page from the captures that the file holds.

// In the order of the page. `build(data, capture)` gets what the C section with that key described, unless that is
// null, and returns elements.
const SECTIONS = [
    {key: 'summary', build: summarySection},
    {key: 'budgets', build: budgetsSection},
    {key: 'timeline', build: timelineSection},
    {key: 'growth', build: growthSection},
    {key: 'peaks', build: peaksSection},
    {key: 'summary', build: totalsSection},
    {key: 'flame', build: flameSection},
];

function capturePart(capture, index) {
    return el('article', {id: `capture-${index + 1}`},
              SECTIONS.map(({key, build}) => capture.data[key] && build(capture.data[key], capture)));
}

const captures = [...document.querySelectorAll('script[type="application/json"]')].map(
    ({textContent}) => new Capture(JSON.parse(textContent)));
document.title = `Memory report: ${[...new Set(captures.map(({data}) => captureTitle(data.summary)))].join(', ')}`;
replace(document.querySelector('main'), captures.length > 1 && overview(captures), captures.map(capturePart));
