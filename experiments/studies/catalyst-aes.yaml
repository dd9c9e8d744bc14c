# The paper's Table 6: buffers of 5 KB to 5 MB, with the tables mapped around each.
name: AES by buffer size
attack: flush-reload
victim: aes-ttable
defenses: [{name: catalyst, pages: paper, hold: request}]
samples: 500
keys: 1
repeats: 2
requests: 1
sweep: {operations_per_request: [320, 3200, 32_000, 320_000]}
