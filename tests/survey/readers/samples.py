"""A small made-up file in every format."""

import gzip
import io

import polars as pl

A, B, C = (f"aa:bb:cc:00:00:0{number}" for number in (1, 2, 3))

WIDE = f"""\
time,x,y,floor,zone,{A},{B},{C}
2024-03-21 14:05:00,1.5,2,0,Küche,-50,-61.5,
2024-03-21 14:05:02,1.5,2,0,Küche,-52,,-80
2024-03-22 09:00:00,1204.25,-3,1,Living room,,-70,-45
2024-03-22 09:00:02,1204.25,-3,1,Living room,-88,-71,-47
"""

LONG = f"""\
scan,time,x,y,floor,room,bssid,rssi
1,2024-03-21 14:05:00,1.5,2,0,Küche,{A},-50
1,2024-03-21 14:05:00,1.5,2,0,Küche,{B},-61.5
2,2024-03-21 14:05:02,1.5,2,0,Küche,{A},-52
2,2024-03-21 14:05:02,1.5,2,0,Küche,{C},-80
3,2024-03-22 09:00:00,1204.25,-3,1,Living room,{B},-70
3,2024-03-22 09:00:00,1204.25,-3,1,Living room,{C},-45
4,2024-03-22 09:00:02,1204.25,-3,1,Living room,{A},-88
4,2024-03-22 09:00:02,1204.25,-3,1,Living room,{B},-71
4,2024-03-22 09:00:02,1204.25,-3,1,Living room,{C},-47
"""

HEADERLESS = "-50\t-60\t100\t1\n-51\t-62\t-80\t1\n-70\t-40\t-55\t2\n"

ARFF = """\
% rooms
@RELATION flat
@attribute room {hall,'Ann\\'s, upstairs'}
@attribute magneticZ numeric
@attribute ap1 numeric
@attribute 'ap2' real
@DATA
hall, -40, -50, ?  % by the door
'Ann\\'s, upstairs',-41,-60,-70,{2}
{1 -39, 3 -72}
"""

TRACE = f"""\
# made up; two scans and an empty one
t=1000;id=00:02:2D:00:00:01;pos=1.0,2.0,0.0;degree=90.5;{A}=-40,2437000000,3;{A}=-43,2437000000,3
t=1250;id=00:02:2D:00:00:01;pos=1.0,2.0,0.0;degree=90.5;{B}=-60,2412000000,3;{C}=-80,2412000000,1
t=1500;id=00:02:2D:00:00:01;pos=3.0,2.0,0.0;degree=180.0
"""

FIND3 = f"""\
{{"t":1700000000500,"f":"home","d":"phone","l":"hall","s":{{"wifi":{{"{A}":-50}},"bluetooth":{{"{C}":-9}}}}}}
{{"t":0,"f":"home","d":"phone","l":"","s":{{"wifi":{{"{B}":-60}}}},"gps":{{}}}}
"""

NATIVE = f"""\
{{"fastloc_survey":1,"aps":["{B}","{A}"]}}
{{"zone":"hall","x":1,"y":2,"floor":0,"time":"2024-03-21T14:05:00","rss":{{"{A}":-50}}}}
[{{"bssid":"{B}","rssi":-60}}]
"""

WHEREAMI = f'{{"My net {A.upper()}": 50, " {B}": 80}}\n{{"My net {A.upper()}": 55}}\n'

ANYPLACE = f"""\
# Timestamp, X, Y, HEADING, MAC Address of AP, RSS, Floor, BUID
1450000000000 35.1441 33.4113 90.0 {A} -50 -1 b1
1450000001000 35.1442 33.4114 180.0 {A} -55 -1 b1
1450000000000 35.1441 33.4113 90.0 {B} -60 -1 b1
1450000001000 35.1442 33.4114 180.0 {C} -65 -1 b1
"""

RADIO_MAP = f"""\
# NaN -110
# X, Y, HEADING, {A}, {B}
35.1441, 33.4113, 90, -50.5, -110
35.1442, 33.4114, 180, -55, -65
"""

MICROSOFT = f"""\
#\tSiteID:1\tFloorName:B1
#\tBrand:Acme\tModel:One
1570000001000\tTYPE_WIFI\t\t{A}\t-50\t2412\t1570000000900
1570000000000\tTYPE_WAYPOINT\t0.0\t10.0
1570000001000\tTYPE_WIFI\tshop net\t{B}\t-60\t2412\t1569999990000
1570000001500\tTYPE_MAGNETIC_FIELD\t-30.1\t2.0\t-40.0\t3
1570000004000\tTYPE_WAYPOINT\t8.0\t10.01570000005000\tTYPE_WIFI\tx\t{B}\t-62\t2412\t1570000005000
"""

IPIN = f"""\
% made up
POSI;0.5;0;0.0;0.0;0;0
WIFI;0.800;100.0;early;{A};2412;-45
POSI;1.0;1;40.0000;-3.0000;-1;7
ACCE;1.2;100.4;0.1;0.2;9.8;3
WIFI;2.000;101.1;a;b;{A};2412;-60
WIFI;2.000;80.0;;{B};-70
POSI;3.0;2;40.0002;-3.0004;-1;7
WIFI;4.000;103.0;stairs;{B};2412;-75
POSI;5.0;3;40.0002;-3.0004;0;7
"""

WIGLE = f"""\
WigleWifi-1.4,appRelease=1,model=One,release=1,device=x,display=x,board=x,brand=Acme
MAC,SSID,AuthMode,FirstSeen,Channel,RSSI,CurrentLatitude,CurrentLongitude,AltitudeMeters,AccuracyMeters,Type
{A},net,[ESS],2024-03-21 14:05:00,6,-50,40.0001,-3.0001,600,20,WIFI
{B},net,[ESS],2024-03-21 14:05:00,6,-60,40.0001,-3.0001,600,20,WIFI
{C},watch,Misc,2024-03-21 14:05:00,0,-70,40.0001,-3.0001,600,20,BLE
"""

IW = f"""\
BSS {A}(on wlan0) -- associated
\tfreq: 2412.0
\tsignal: -50.00 dBm
\tSSID: signal: -1.00 dBm
\tBSS Load:
\t\t * station count: 2
BSS {B}(on wlan0)
\tsignal: -70.00 dBm
\tlast seen: 13000 ms ago
BSS {A}(on wlan0)
\tsignal: -54.00 dBm
"""

NMCLI = """\
*:AA\\:BB\\:CC\\:00\\:00\\:01:Home\\: 42:Infra:6:130 Mbit/s:80:▂▄▆_:WPA2
 :AA\\:BB\\:CC\\:00\\:00\\:02::Infra:36:270 Mbit/s:50:▂▄__:
"""

NETSH = f"""\
Schnittstellenname : WLAN
Momentan sind 2 Netzwerke sichtbar.

SSID 1 : Büro 100%
    Verschlüsselung         : CCMP
    BSSIDD 1                : {A}
         Signal             : 96%
         Bss Load:
             Kanalauslastung:        4 (1 %)
SSID 2 :
    BSSIDD 1                : {B}
         Signal             : 60 %
"""


def table():
    return pl.read_csv(WIDE.encode(), try_parse_dates=True)


def files():
    """Every sample's name and bytes."""
    parquet, workbook = io.BytesIO(), io.BytesIO()
    table().write_parquet(parquet)
    table().write_excel(workbook)
    texts = {name: text for name, text in globals().items() if name.isupper() and "\n" in text}
    return {name.lower(): text.encode() for name, text in texts.items()} | {
        "semicolons": WIDE.replace(",", ";").replace(".", ",").encode("utf-16"),
        "packed": gzip.compress(LONG.encode(), mtime=0),
        "parquet": parquet.getvalue(),
        "workbook": workbook.getvalue(),
    }
