"""Invented prose in several scripts, by language code."""

# ruff: noqa: RUF001

RIGHT_TO_LEFT = {"ar", "he"}

PROSE = {
    "en": [
        "The cooperative's official figures confirm that the difficult spring affected the flowering of "
        "every orchard. Unseasonably low temperatures followed an extraordinarily mild February, and the "
        "earliest varieties suffered disproportionately.",
        "Representatives of the neighbouring municipalities recommended comprehensive documentation of "
        "the irrigation infrastructure. Their questionnaire distinguishes permanent installations from "
        "experimental ones, and asks about responsibilities for maintenance.",
        "Approximately 340 beehives overwintered successfully. Transportation remains the most "
        "significant expenditure, notwithstanding considerable improvements in refrigeration and in the "
        "organisation of international deliveries.",
    ],
    "de": [
        "Die Genossenschaft überprüft regelmäßig die Bewässerungsanlagen ihrer Streuobstwiesen. "
        "Außergewöhnlich frühe Nachtfröste beschädigten die Blüten der älteren Apfelbäume erheblich.",
        "Für die nächste Ernte werden zusätzliche Kühlräume benötigt, weil größere Mengen länger gelagert "
        "werden müssen. Die Mitgliederversammlung entscheidet darüber im März.",
    ],
    "el": [
        "Ο συνεταιρισμός φύτεψε φέτος διακόσιες νέες ελιές στην πλαγιά πάνω από το χωριό.",
        "Η συγκομιδή αρχίζει τον Οκτώβριο και τελειώνει πριν από τις πρώτες βροχές του χειμώνα.",
    ],
    "ru": [
        "Весенние заморозки повредили цветы ранних яблонь, поэтому урожай оказался меньше обычного.",
        "Осенью садоводы посадят новые деревья и отремонтируют старую систему полива возле склада.",
    ],
    "zh": [
        "今年春天的霜冻使果园损失了四十棵苹果树，山坡上的梨树没有受到影响。",
        "合作社决定在秋天修理灌溉系统，并且建一座新的冷库来保存水果。",
    ],
    "ja": [
        "今年の春は霜が多く、果樹園のりんごの花が少し傷みました。",
        "組合は秋にポンプを修理して、新しい倉庫を建てる予定です。",
    ],
    "ko": [
        "올해 봄에는 서리가 많이 내려서 과수원의 사과 꽃이 피해를 입었습니다.",
        "조합은 가을에 관개 시설을 수리하고 새 창고를 지을 계획입니다.",
    ],
    "ar": [
        "زرعت الجمعية هذا العام أربعين شجرة زيتون جديدة قرب القرية القديمة.",
        "يبدأ الحصاد في الخريف ثم ينقل المزارعون الثمار إلى المعصرة قبل الأمطار.",
    ],
    "he": [
        "האגודה נטעה השנה ארבעים עצי זית חדשים ליד הכפר הישן.",
        "המסיק מתחיל בסתיו והחקלאים מעבירים את הפרי לבית הבד לפני הגשמים.",
    ],
    "hi": [
        "इस साल वसंत में पाले से बगीचे के सेब के पेड़ों को बहुत नुकसान हुआ।",
        "किसानों की समिति सर्दियों से पहले सिंचाई की व्यवस्था ठीक करेगी।",
    ],
    "th": [
        "ปีนี้สหกรณ์ปลูกต้นมะม่วงใหม่สี่สิบต้นใกล้หมู่บ้าน",
        "ชาวสวนจะเก็บผลไม้ก่อนฤดูฝนและขนไปขายที่ตลาด",
    ],
}

TABLE = [["Fruit", "Crates", "Buyer"], ["Damson", "120", "North market"], ["Medlar", "45", "Harbour bakery"]]
STEPS = ["Prune the old branches", "Check each ladder", "Label the crates"]
