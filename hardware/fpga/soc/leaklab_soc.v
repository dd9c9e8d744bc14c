// Rocket, its memory and a UART: the same design under Verilator and on a board.
//
// Its registers, as firmware/device.h names them: a write at 0 sends a byte, and waits for the
// UART. A read at 0 takes the received byte, with bit 8 set if there is one. A read at 8 describes
// the design. A write at 8 halts.
module leaklab_soc #(
    parameter [7:0] DESIGN = 0,
    parameter [7:0] ADDRESS_BITS = 21,
    parameter [7:0] SIMULATED = 0
) (
    input             clock,
    input             reset,
    input      [15:0] divider,
    input      [15:0] latency,
    input             rx,
    output            tx,
    output reg        rx_full,
    output reg        halted
);
  // These bytes on the line restart the core, whatever it is doing. Memory keeps its contents.
  localparam [63:0] RESTART = 64'hd14c45414b525354;
  reg [63:0] recent;
  reg [7:0] restarting;
  wire core_reset = restarting != 0;

  wire received, sending;
  wire [7:0] received_byte;
  wire io_ar_valid, io_r_ready, io_aw_valid, io_w_valid, io_b_ready;
  wire [3:0] io_ar_id, io_aw_id;
  wire [30:0] io_ar_addr, io_aw_addr;
  wire [63:0] io_w_data;
  reg io_r_valid, io_b_valid;
  reg [3:0] io_r_id, io_b_id;
  reg [31:0] io_r_data;
  wire io_write = io_aw_valid && io_w_valid && !io_b_valid && !sending;

  always @(posedge clock) begin
    if (io_r_valid) io_r_valid <= !io_r_ready;
    else if (io_ar_valid) begin
      {io_r_valid, io_r_id} <= {1'b1, io_ar_id};
      if (io_ar_addr[3]) io_r_data <= {8'd0, SIMULATED, ADDRESS_BITS, DESIGN};
      else {rx_full, io_r_data} <= {24'd0, rx_full, recent[7:0]};
    end
    if (io_b_ready) io_b_valid <= 0;
    if (io_write) {io_b_valid, io_b_id, halted} <= {1'b1, io_aw_id, io_aw_addr[3]};
    if (received) {rx_full, recent} <= {1'b1, recent[55:0], received_byte};

    if (core_reset) begin
      restarting <= restarting - 1;
      {io_r_valid, io_b_valid, rx_full, halted} <= 0;
    end
    if (reset || recent == RESTART) {restarting, recent} <= {8'hff, 64'd0};
  end

  leaklab_uart uart (
      .clock(clock),
      .reset(reset),
      .divider(divider),
      .rx(rx),
      .tx(tx),
      .send(io_write && !io_aw_addr[3] && !core_reset),
      .send_byte(io_w_data[7:0]),
      .sending(sending),
      .received(received),
      .received_byte(received_byte)
  );

  wire ar_valid, ar_ready, r_valid, r_ready, r_last;
  wire aw_valid, aw_ready, w_valid, w_ready, w_last, b_valid, b_ready;
  wire [3:0] ar_id, r_id, aw_id, b_id;
  wire [7:0] ar_len, w_strb;
  wire [31:0] ar_addr, aw_addr;
  wire [63:0] r_data, w_data;

  leaklab_ram #(
      .ADDRESS_BITS(ADDRESS_BITS)
  ) ram (
      .reset(core_reset),
      .*
  );

  RocketSystem system (
      .clock(clock),
      .reset(core_reset),
      .interrupts(2'd0),
      .mem_axi4_0_ar_valid(ar_valid),
      .mem_axi4_0_ar_ready(ar_ready),
      .mem_axi4_0_ar_bits_id(ar_id),
      .mem_axi4_0_ar_bits_addr(ar_addr),
      .mem_axi4_0_ar_bits_len(ar_len),
      .mem_axi4_0_r_valid(r_valid),
      .mem_axi4_0_r_ready(r_ready),
      .mem_axi4_0_r_bits_id(r_id),
      .mem_axi4_0_r_bits_data(r_data),
      .mem_axi4_0_r_bits_last(r_last),
      .mem_axi4_0_aw_valid(aw_valid),
      .mem_axi4_0_aw_ready(aw_ready),
      .mem_axi4_0_aw_bits_id(aw_id),
      .mem_axi4_0_aw_bits_addr(aw_addr),
      .mem_axi4_0_w_valid(w_valid),
      .mem_axi4_0_w_ready(w_ready),
      .mem_axi4_0_w_bits_data(w_data),
      .mem_axi4_0_w_bits_strb(w_strb),
      .mem_axi4_0_w_bits_last(w_last),
      .mem_axi4_0_b_valid(b_valid),
      .mem_axi4_0_b_ready(b_ready),
      .mem_axi4_0_b_bits_id(b_id),
      .mem_axi4_0_r_bits_resp(2'd0),
      .mem_axi4_0_b_bits_resp(2'd0),
      .mmio_axi4_0_ar_valid(io_ar_valid),
      .mmio_axi4_0_ar_bits_id(io_ar_id),
      .mmio_axi4_0_ar_bits_addr(io_ar_addr),
      .mmio_axi4_0_r_valid(io_r_valid),
      .mmio_axi4_0_r_ready(io_r_ready),
      .mmio_axi4_0_r_bits_id(io_r_id),
      .mmio_axi4_0_aw_valid(io_aw_valid),
      .mmio_axi4_0_aw_bits_id(io_aw_id),
      .mmio_axi4_0_aw_bits_addr(io_aw_addr),
      .mmio_axi4_0_w_valid(io_w_valid),
      .mmio_axi4_0_w_bits_data(io_w_data),
      .mmio_axi4_0_b_valid(io_b_valid),
      .mmio_axi4_0_b_ready(io_b_ready),
      .mmio_axi4_0_b_bits_id(io_b_id),
      .mmio_axi4_0_ar_ready(!io_r_valid),
      .mmio_axi4_0_aw_ready(io_write),
      .mmio_axi4_0_w_ready(io_write),
      .mmio_axi4_0_r_bits_data({32'd0, io_r_data}),
      .mmio_axi4_0_r_bits_last(1'b1),
      .mmio_axi4_0_r_bits_resp(2'd0),
      .mmio_axi4_0_b_bits_resp(2'd0)
  );
endmodule
