// 8N1, at `divider` cycles for each bit. It holds one byte in each direction.
module leaklab_uart (
    input             clock,
    input             reset,
    input      [15:0] divider,
    input             rx,
    output            tx,
    input             send,
    input      [ 7:0] send_byte,
    output            sending,
    output reg        received,       // For one cycle.
    output reg [ 7:0] received_byte
);
  reg [9:0] out;
  reg [3:0] out_bits, in_bits;
  reg [15:0] out_wait, in_wait;
  reg [1:0] synchronised;

  assign sending = out_bits != 0;
  assign tx = !sending || out[0];

  always @(posedge clock) begin
    if (!sending) begin
      out <= {1'b1, send_byte, 1'b0};
      out_bits <= send ? 4'd10 : 4'd0;
      out_wait <= divider;
    end else if (out_wait == 1) begin
      out <= out >> 1;
      out_bits <= out_bits - 1;
      out_wait <= divider;
    end else out_wait <= out_wait - 1;

    // Each bit is sampled in its middle. The start bit is shifted right through the byte.
    synchronised <= {synchronised[0], rx};
    received <= 0;
    if (in_bits == 0) begin
      in_bits <= synchronised[1] ? 4'd0 : 4'd10;
      in_wait <= divider >> 1;
    end else if (in_wait == 1) begin
      if (in_bits == 1) received <= synchronised[1];
      else received_byte <= {synchronised[1], received_byte[7:1]};
      in_bits <= in_bits - 1;
      in_wait <= divider;
    end else in_wait <= in_wait - 1;

    if (reset) begin
      out_bits <= 0;
      in_bits <= 0;
      synchronised <= 2'b11;
    end
  end
endmodule
