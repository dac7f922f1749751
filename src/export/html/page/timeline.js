// The section of charts: one for each tracker, which zoom together.

class Chart {
    constructor(capture, tracker, colours) {
        Object.assign(this, {capture, tracker, colours, cursor: null, drag: null});
        this.canvas = el('div');
        this.hairline = el('div', {class: 'hairline', hidden: ''});
        this.selection = el('div', {class: 'selection', hidden: ''});
        this.tip = el('div', {class: 'tip', role: 'status', hidden: ''});
        this.plot = el('div', {
            class: 'plot', tabindex: 0, role: 'application',
            'aria-label': `${tracker.name} over time. The arrow keys move, plus and minus zoom, and 0 shows all.`,
            onpointerdown: event => this.press(event),
            onpointermove: event => this.move(event),
            onpointerup: event => this.release(event),
            onpointercancel: () => this.endDrag(),
            onpointerleave: event => event.pointerType !== 'touch' && this.point(null),
            ondblclick: () => capture.zoom(0, Infinity),
            onwheel: event => this.wheel(event),
            onkeydown: event => this.key(event),
            onblur: () => this.point(null),
        }, this.canvas, this.selection, this.hairline, this.tip);
        this.breadcrumbs = el('nav', {class: 'breadcrumbs', 'aria-label': 'What the chart shows'});
        this.legend = el('div', {class: 'legend'});
        this.remarks = note();
        this.node = card([tracker.name, el('small', {}, TRACKER_QUESTIONS[tracker.name])], this.zoomButtons(),
                         this.breadcrumbs, el('div', {class: 'chart'}, this.plot, this.legend), this.remarks);

        this.open([{row: null, skip: 0}]);
        onWidth(this.plot, () => this.draw());
        capture.addEventListener('zoom', () => this.draw());
        capture.addEventListener('open', ({detail}) => detail.tracker === tracker && this.reveal(detail.row));
    }

    zoomButtons() {
        const {capture} = this;
        const half = () => (capture.to - capture.from) / 2;
        const button = (text, label, onclick) => el('button', {title: label, 'aria-label': label, onclick}, text);
        return capture.duration > 0 && el('div', {class: 'buttons'},
            button('←', 'Earlier', () => capture.slide(-half())),
            button('−', 'Zoom out', () => capture.zoomBy(2)),
            button('+', 'Zoom in', () => capture.zoomBy(0.5, this.cursorTime())),
            button('→', 'Later', () => capture.slide(half())),
            button('All', 'Show all', () => capture.zoom(0, Infinity)));
    }

    // `path` leads from the whole tracker to the place to show.
    open(path) {
        const hadFocus = this.node.contains(document.activeElement);
        this.stack = buildStack(this.tracker, path.at(-1), this.colours);
        const name = ({row, skip}) => skip ? 'the rest' : row?.name ?? 'All';
        replace(this.breadcrumbs, path.length > 1 && path.map((place, i) => i + 1 < path.length
            ? el('button', {class: 'link', onclick: () => this.open(path.slice(0, i + 1))}, name(place))
            : el('strong', {}, name(place))));
        this.buildLegend(path);
        this.draw();
        if (hadFocus)
            this.plot.focus({preventScroll: true});
    }

    reveal(row) {
        const path = [];
        for (let step = row; step && step !== this.tracker.total; step = step.parent)
            path.unshift({row: step, skip: 0});
        this.open([{row: null, skip: 0}, ...path]);
        this.node.scrollIntoView();
        this.plot.focus({preventScroll: true});
    }

    // From the top down, as the layers lie.
    buildLegend(path) {
        const {layers, line} = this.stack;
        const label = row => row.kind === 'part' && row.parent === line ? row.name.slice(line.name.length + 1) : row.name;
        const entry = (row, swatch) => {
            const value = el('span');
            const behaviour = row.opens && {onclick: () => this.open([...path, row.opens])};
            const node = el(row.opens ? 'button' : 'div', {
                class: 'entry', title: row.name, ...behaviour,
                onpointerenter: () => this.highlight(row), onpointerleave: () => this.highlight(null),
                onfocus: () => this.highlight(row), onblur: () => this.highlight(null),
            }, swatch, el('span', {class: 'label'}, label(row)), value);
            return {row, node, value};
        };
        this.entries = layers.map(layer => entry(layer, el('i', {style: {background: layer.colour}}))).reverse();
        if (line && line.name !== layers[0]?.name)
            this.entries.unshift(entry(line, el('i', {class: 'line'})));
        this.moment = el('div', {class: 'moment'});
        this.peak = el('div', {class: 'moment peak'});
        replace(this.legend, this.peak, this.moment, this.entries.map(({node}) => node));
    }

    draw() {
        const {capture, tracker, stack} = this;
        if (!this.plot.clientWidth)
            return;
        const budget = capture.data.budgets?.find(({group, name}) => group === tracker.name && name === stack.line?.name);
        this.drawing = drawStack(stack, tracker.times, {width: this.plot.clientWidth, from: capture.from, to: capture.to,
                                                        marks: capture.marks, budget: budget?.limit ?? null});
        replace(this.canvas, this.drawing.picture);
        const has = selector => this.canvas.querySelector(selector) !== null;
        replace(this.remarks, [
            capture.duration > 0 && 'Drag across the chart to zoom, and choose a name to open it.',
            tracker.thinned &&
                `Of ${formatCount(capture.data.summary.snapshots)} moments, ${formatCount(tracker.times.length)} are ` +
                'drawn: the highest of each stretch.',
            tracker.leftOut > 0 && `${plural(tracker.leftOut, 'smaller function')} left out.`,
            has('.spikes') && 'A thin upright line is a spike between the moments drawn.',
            stack.bottom.some(bytes => bytes < 0) && 'Negative figures hang below zero.',
            has('.unmeasured') && 'Where the background is shaded, the rows that break off were not measured.',
            capture.data.timeline.marksLeftOut > 0 &&
                `${plural(capture.data.timeline.marksLeftOut, 'more mark')} would not fit.`,
        ].filter(Boolean).join(' '));
        this.showPeak();
        const time = this.cursorTime();
        this.point(time >= capture.from && time <= capture.to ? this.cursor : null);
    }

    cursorTime() {
        return this.cursor === null ? undefined : this.tracker.times[this.cursor];
    }

    // The earliest point in view with the greatest height.
    topInView(height) {
        const {capture, tracker: {times}} = this;
        return multiples(1, nearest(times, capture.from), nearest(times, capture.to))
            .reduce((best, i) => height(i) > height(best) ? i : best);
    }

    height(index) {
        return this.stack.line?.values[index] ?? this.stack.top[index];
    }

    // Within a hundredth, a snapshot that has every value says more.
    highestInView() {
        const isWhole = i => this.stack.layers.every(({values}) => values[i] !== null);
        return this.topInView(i => this.height(i) * (isWhole(i) ? 1.01 : 1));
    }

    // The peak may lie between two snapshots, and then only its own row's value is known.
    showPeak() {
        const {spikes} = this.stack;
        const index = this.topInView(i => spikes[i]?.end ?? -Infinity);
        const spike = spikes[index];
        this.peak.hidden = !spikeShows(this.drawing.frame, spike) || spike.end <= this.height(this.highestInView());
        this.peak.textContent = this.peak.hidden ? '' : `Peak: ${spike.row.name} reached ` +
            `${formatSize(spike.high)}, near ${this.capture.clock(this.tracker.times[index])}`;
    }

    highlight(row) {
        const index = this.stack.layers.indexOf(row);
        this.drawing?.paths.forEach((path, i) => path.classList.toggle('dimmed', index >= 0 && i !== index));
    }

    // Puts the cursor on a point, or takes it away. The legend gives that point's values, or else the highest point's.
    point(index, layer = null) {
        const {capture, tracker} = this;
        const shown = index ?? this.highestInView();
        this.cursor = index;
        const title = index !== null ? 'At' : this.peak.hidden ? 'Highest in view, at' : 'Highest moment, at';
        this.moment.textContent = `${title} ${capture.clock(tracker.times[shown])}`;
        for (const {row, node, value} of this.entries) {
            replace(value, sizeAt(row, shown));
            node.classList.toggle('pointed', row === layer);
        }
        this.tip.hidden = this.hairline.hidden = index === null;
        if (index !== null)
            this.showTip(index, layer);
    }

    showTip(index, layer) {
        const {capture, stack, drawing: {frame}} = this;
        const {times} = this.tracker;
        const x = clamp(frame.x(times[index]), frame.left, frame.right);
        const fact = (name, value) => el('p', {}, el('span', {}, name), ' ', value);
        const spike = stack.spikes[index];
        const marks = capture.marks.filter(({time}) => nearest(times, time) === index || Math.abs(frame.x(time) - x) < 4);
        replace(this.tip, el('strong', {}, capture.clock(times[index])),
            stack.line && fact(stack.line.name, sizeAt(stack.line, index)),
            layer && layer.name !== stack.line?.name && fact(layer.name, sizeAt(layer, index)),
            spikeShows(frame, spike) && fact(`${spike.row.name} reached`, size(spike.high, {estimate: isEstimate(spike.row, index)})),
            marks.slice(0, 4).map(({name}) => el('p', {class: 'marked'}, name)),
            marks.length > 4 && el('p', {class: 'faint'}, plural(marks.length - 4, 'more mark')));
        this.hairline.style.left = `${x}px`;
        const room = this.tip.offsetWidth + 12;
        this.tip.style.left = `${x + room < frame.width ? x + 12 : Math.max(0, x - room)}px`;
    }

    position(event) {
        const box = this.plot.getBoundingClientRect();
        return [event.clientX - box.left, event.clientY - box.top];
    }

    layerAt(index, y) {
        return this.stack.layers.find(({values, above, below}) => {
            const base = (values[index] < 0 ? below : above)[index];
            const edges = [base, base + values[index]].map(this.drawing.frame.y);
            return y >= Math.min(...edges) && y < Math.max(...edges);
        });
    }

    press(event) {
        if (event.button !== 0)
            return;
        this.drag = this.position(event)[0];
        this.plot.setPointerCapture(event.pointerId);
        this.move(event);
    }

    move(event) {
        if (!this.drawing)
            return;
        const {frame} = this.drawing;
        const [x, y] = this.position(event);
        const index = nearest(this.tracker.times, frame.time(x));
        this.point(index, this.layerAt(index, y));
        this.selection.hidden = this.drag === null || Math.abs(x - this.drag) < 8;
        const [left, right] = [x, this.drag].map(edge => clamp(edge, frame.left, frame.right)).sort((a, b) => a - b);
        Object.assign(this.selection.style, {left: `${left}px`, width: `${right - left}px`});
    }

    release(event) {
        const ends = !this.selection.hidden && [this.drag, this.position(event)[0]].map(this.drawing.frame.time);
        this.endDrag();
        if (ends)
            this.capture.zoom(Math.min(...ends), Math.max(...ends));
    }

    endDrag() {
        this.drag = null;
        this.selection.hidden = true;
    }

    // A pinch on a touchpad arrives as the wheel with Ctrl. The plain wheel scrolls the page.
    wheel(event) {
        if (!event.ctrlKey)
            return;
        event.preventDefault();
        this.capture.zoomBy(2 ** clamp(event.deltaY / 100, -1, 1), this.drawing.frame.time(this.position(event)[0]));
    }

    // The view follows the cursor.
    step(index) {
        const {capture, tracker: {times}} = this;
        const target = clamp(index, 0, times.length - 1);
        if (times[target] < capture.from || times[target] > capture.to)
            capture.slide(times[target] - clamp(times[target], capture.from, capture.to));
        this.point(target);
    }

    key(event) {
        const {capture} = this;
        const at = this.cursor ?? this.highestInView();
        const stride = event.shiftKey ? 10 : 1;
        const zoomIn = () => capture.zoomBy(0.5, this.cursorTime());
        const action = {
            'ArrowLeft': () => this.step(at - stride),
            'ArrowRight': () => this.step(at + stride),
            'Home': () => this.step(0),
            'End': () => this.step(Infinity),
            '+': zoomIn,
            '=': zoomIn,
            '-': () => capture.zoomBy(2, this.cursorTime()),
            '0': () => capture.zoom(0, Infinity),
            'Escape': () => this.point(null),
        }[event.key];
        if (!action || event.ctrlKey || event.metaKey || event.altKey)
            return;
        event.preventDefault();
        action();
    }
}

const TRACKER_QUESTIONS = {Default: 'who asked for the heap', Platform: 'who owns the resident memory',
                           Functions: 'which code asked for the heap'};

function timelineSection(_, capture) {
    const colours = new Map();
    return capture.trackers.map(tracker => new Chart(capture, tracker, colours).node);
}
