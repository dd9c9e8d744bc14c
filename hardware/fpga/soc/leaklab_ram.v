// Block RAM behind AXI4, for one read and one write at a time, in incrementing 64-bit bursts.
module leaklab_ram #(
    parameter ADDRESS_BITS = 21
) (
    input             clock,
    input             reset,
    input      [15:0] latency,   // Cycles before a read's first beat; at least 1.
    input             ar_valid,
    output            ar_ready,
    input      [ 3:0] ar_id,
    input      [31:0] ar_addr,
    input      [ 7:0] ar_len,
    output            r_valid,
    input             r_ready,
    output reg [ 3:0] r_id,
    output reg [63:0] r_data,
    output            r_last,
    input             aw_valid,
    output            aw_ready,
    input      [ 3:0] aw_id,
    input      [31:0] aw_addr,
    input             w_valid,
    output reg        w_ready,
    input      [63:0] w_data,
    input      [ 7:0] w_strb,
    input             w_last,
    output reg        b_valid,
    input             b_ready,
    output reg [ 3:0] b_id
);
  reg [63:0] words[0:(1<<(ADDRESS_BITS-3))-1]  /*verilator public_flat_rw*/;
  reg [ADDRESS_BITS-4:0] read_at, write_at;
  reg [15:0] delay;
  reg [7:0] beats;
  reg reading;
  integer i;

  wire beat = r_valid && r_ready;
  wire [ADDRESS_BITS-4:0] read_next = read_at + {{(ADDRESS_BITS - 4) {1'b0}}, beat};
  assign ar_ready = !reading;
  assign r_valid = reading && delay == 0;
  assign r_last = beats == 0;
  assign aw_ready = !w_ready && !b_valid;

  always @(posedge clock) begin
    r_data <= words[read_next];
    if (!reading) begin
      reading <= ar_valid;
      {r_id, read_at, beats, delay} <= {ar_id, ar_addr[ADDRESS_BITS-1:3], ar_len, latency};
    end else if (delay != 0) delay <= delay - 1;
    else if (beat) begin
      read_at <= read_next;
      beats <= beats - 1;
      reading <= !r_last;
    end

    if (aw_ready) {w_ready, b_id, write_at} <= {aw_valid, aw_id, aw_addr[ADDRESS_BITS-1:3]};
    if (w_valid && w_ready) begin
      for (i = 0; i < 8; i = i + 1) if (w_strb[i]) words[write_at][8*i+:8] <= w_data[8*i+:8];
      write_at <= write_at + 1;
      {w_ready, b_valid} <= {!w_last, w_last};
    end
    if (b_valid && b_ready) b_valid <= 0;

    if (reset) {reading, w_ready, b_valid} <= 0;
  end
endmodule
