// The section with a flame graph for each snapshot that has stacks. Callers stand above what they call.

const FLAME_ROW = 20; // pixels

// A stack is its bytes or nanoseconds, then indexes into the names, outermost first.
function flameTree({names, stacks, rest}) {
    const makeNode = (name, parent) => ({name, parent, bytes: 0, depth: parent ? parent.depth + 1 : 0, below: new Map()});
    const root = makeNode('All', null);
    const add = (bytes, path) => {
        let node = root;
        root.bytes += bytes;
        for (const name of path) {
            if (!node.below.has(name))
                node.below.set(name, makeNode(name, node));
            (node = node.below.get(name)).bytes += bytes;
        }
    };
    const texts = names.map(name => name.replaceAll('\\x3b', ';').replaceAll('\\x20', ' '));
    stacks.forEach(([bytes, ...frames]) => add(bytes, frames.map(index => texts[index])));
    if (rest > 0)
        add(rest, ['(smaller stacks)']);
    return root;
}

// Where each frame goes with `focus` at full width: its callers, itself, and what is wide enough to see below it.
function flameBoxes(focus, width) {
    const boxes = [];
    const place = (node, left) => {
        boxes.push({node, left, share: node.bytes / focus.bytes});
        for (const child of [...node.below.values()].sort((a, b) => b.bytes - a.bytes)) {
            if (child.bytes / focus.bytes * width >= 2)
                place(child, left);
            left += child.bytes / focus.bytes;
        }
    };
    for (let caller = focus.parent; caller; caller = caller.parent)
        boxes.unshift({node: caller, left: 0, share: 1});
    place(focus, 0);
    return boxes;
}

class FlameGraph {
    constructor() {
        this.graph = el('div', {class: 'flame', onkeydown: event => this.key(event)});
        this.status = el('p', {class: 'flame-status', role: 'status'});
        this.search = el('input', {type: 'search', placeholder: 'Highlight', 'aria-label': 'Highlight by name',
                                   oninput: () => this.draw(this.focus)});
        onWidth(this.graph, () => this.draw(this.focus));
    }

    show(view) {
        this.view = view;
        this.root = flameTree(view);
        this.tags = [...this.root.below.values()].sort((a, b) => b.bytes - a.bytes);
        this.draw(this.root);
    }

    colour(node) {
        while (node.depth > 1)
            node = node.parent;
        return node.depth ? `var(--series-${this.tags.indexOf(node) % COLOURS})` : 'var(--untracked)';
    }

    draw(focus) {
        const hadFocus = this.graph.contains(document.activeElement);
        const wanted = this.search.value.toLowerCase();
        const width = this.graph.clientWidth;
        this.focus = focus;
        this.boxes = flameBoxes(focus, width);
        for (const box of this.boxes) {
            const {node, left, share} = box;
            const dimmed = wanted ? !node.name.toLowerCase().includes(wanted) : node.depth < focus.depth;
            box.button = el('button', {
                class: dimmed && 'dimmed', tabindex: node === focus ? 0 : -1, 'aria-label': node.name,
                style: {left: `${100 * left}%`, width: `${100 * share}%`, top: `${node.depth * FLAME_ROW}px`,
                        '--colour': this.colour(node)},
                onclick: () => this.draw(node),
                onpointermove: () => this.describe(node),
                onfocus: () => this.describe(node),
            }, share * width > 28 && node.name);
        }
        replace(this.graph, this.boxes.map(({button}) => button));
        this.graph.style.height = `${(1 + largest(this.boxes.map(({node}) => node.depth))) * FLAME_ROW}px`;
        this.describe(focus);
        if (hadFocus)
            this.boxes.find(({node}) => node === focus).button.focus({preventScroll: true});
    }

    describe(node) {
        const amount = this.view.isTime ? `~${formatCount(Math.round(node.bytes / 1e6))} ms` : size(node.bytes, this.view);
        replace(this.status, el('code', {}, node.name), ' ', amount,
                el('span', {class: 'faint'}, ` ${(100 * node.bytes / this.root.bytes).toFixed(1)}%`));
    }

    key(event) {
        const here = this.boxes.find(({button}) => button === event.target);
        const row = this.boxes.filter(({node}) => node.depth === here.node.depth);
        const moves = {
            ArrowUp: this.boxes.find(({node}) => node === here.node.parent),
            ArrowDown: this.boxes.find(({node}) => node.parent === here.node),
            ArrowLeft: row[row.indexOf(here) - 1],
            ArrowRight: row[row.indexOf(here) + 1],
        };
        if (event.key === 'Escape')
            this.draw(this.root);
        if (event.key in moves) {
            event.preventDefault();
            moves[event.key]?.button.focus();
        }
    }
}

function flameSection(views, capture) {
    if (views.length === 0)
        return null;
    const flame = new FlameGraph();
    const remarks = note();
    const show = view => {
        flame.show(view);
        const subject = view.isTime ? `${view.name}, by thread` : `Live memory at ${capture.clock(view.time)}, by tag`;
        replace(remarks, `${subject} and then by stack. Choose a frame to widen it.`,
                view.estimate && ' Some figures are estimated from samples.');
    };
    return card('Stacks', [chooser('Moment', views, show), flame.search], flame.status, flame.graph, remarks);
}
