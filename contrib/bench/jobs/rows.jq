# The input of the jq job.
[range(120000) | {id: ., name: "item\(.)", tags: ["\(. % 7)", "\(. % 13)"], w: (. * 0.5)}]
