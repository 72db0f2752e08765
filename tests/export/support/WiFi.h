// A stand-in for the ESP32 core's WiFi and Serial, which hears the APs in HEARD.
#include <stdint.h>
#include <stdio.h>

enum { WIFI_STA };

static struct {
    uint8_t bssid[6];
    int32_t level;
} heard[] = HEARD;

static struct {
    void mode(int) {}
    void disconnect() {}
    void scanDelete() {}
    int16_t scanNetworks(bool, bool) { return sizeof heard / sizeof *heard; }
    uint8_t *BSSID(uint8_t at) { return heard[at].bssid; }
    int32_t RSSI(uint8_t at) { return heard[at].level; }
} WiFi;

static struct {
    void begin(long) {}
    int (*printf)(const char *, ...);
} Serial = {printf};

static void delay(int) {}
void setup();
void loop();

int main()
{
    setup();
    loop();
}
