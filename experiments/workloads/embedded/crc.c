/* CRC-32 by a table of bytes. */
#include "embedded.h"

enum { WORDS = 1024 };

static uint32_t table[256];

static uint32_t crc(const void *bytes, size_t size) {
  uint32_t sum = UINT32_MAX;
  for (size_t i = 0; i < size; i++)
    sum = sum >> 8 ^ table[(sum ^ ((const uint8_t *)bytes)[i]) & 255];
  return ~sum;
}

static uint32_t round_of_work(void) {
  static uint32_t packet[WORDS + 1];
  for (uint32_t byte = 0; table[255] == 0; byte++) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; bit++)
      table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * 0xedb88320;
  }
  for (int i = 0; i < WORDS; i++) packet[i] = draw();
  packet[WORDS] = crc(packet, sizeof packet - sizeof *packet);
  /* The standard's check value, and the residue of any message with its own CRC after it. */
  CHECK(crc("123456789", 9) == 0xcbf43926 && crc(packet, sizeof packet) == 0x2144df1c);
  return packet[WORDS];
}
